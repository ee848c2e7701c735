#include "model/pair_search.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"
#include "settings/constants.h"
#include "table/copies.h"

/* The networks learn by themselves how columns of fewer categories act together. */
enum { FEWEST_CATEGORIES = 8, MOST_COLUMNS = 16, FEWEST_ROWS = 500 };

static const double PRIOR_ROWS = 5, MOST_DEVIATIONS = 4;

typedef struct {
    kf_column_pair columns;
    double gain; /* the share of the errors' variance that it explains, or 0 if that is chance */
} candidate;

typedef struct {
    const kf_schema *schema;
    kf_rows rows;
    size_t rates, mask;
    double *error, *guess; /* [rows][rates] */
    uint32_t *group;       /* of each row: the first row that has its key */
    uint32_t *first;       /* a hash table of 1 + those */
    uint64_t *key;
    double *size, *sum; /* of each group; the latter is [rows][rates] */
} searching;

static void group_rows(const searching *work, kf_column_pair columns) {
    size_t a = kf_schema_first_feature(work->schema, columns.first);
    size_t b = kf_schema_first_feature(work->schema, columns.second);
    memset(work->first, 0, (work->mask + 1) * sizeof *work->first);
    memset(work->size, 0, work->rows.count * sizeof *work->size);
    memset(work->sum, 0, work->rows.count * work->rates * sizeof *work->sum);
    for (uint32_t i = 0; i < work->rows.count; i++) {
        uint64_t key = work->key[i] =
            kf_pair_key(kf_cell(&work->rows, i, a), kf_cell(&work->rows, i, b));
        size_t at = kf_random_bits(&(kf_random){key}) & work->mask;
        while (work->first[at] && work->key[work->first[at] - 1] != key)
            at = (at + 1) & work->mask;
        work->first[at] = work->first[at] ? work->first[at] : i + 1;
        size_t group = work->group[i] = work->first[at] - 1;
        work->size[group]++;
        for (size_t k = 0; k < work->rates; k++)
            work->sum[group * work->rates + k] += work->error[i * work->rates + k];
    }
}

/* Leaves the guesses at the size that fits the errors best. */
static double gain_of(const searching *work, kf_column_pair columns) {
    group_rows(work, columns);
    double agreement = 0, chance = 0, guessed = 0, total = 0;
    for (size_t at = 0; at < work->rows.count * work->rates; at++) {
        size_t group = work->group[at / work->rates];
        double error = work->error[at],
               others = work->sum[group * work->rates + at % work->rates] - error;
        double guess = work->guess[at] = others / (work->size[group] - 1 + PRIOR_ROWS);
        agreement += error * guess;
        chance += 2 * error * guess * error * guess; /* each two rows meet twice */
        guessed += guess * guess;
        total += error * error;
    }
    if (!(agreement > kf_constants.pair_deviations * sqrt(chance)))
        return 0;
    for (size_t at = 0; at < work->rows.count * work->rates; at++)
        work->guess[at] *= fmin(agreement / guessed, 1);
    return agreement * agreement / (guessed * total);
}

/* In deviations, and bounded, so that a few wild rows make no pair. */
static void find_errors(searching *work, const kf_answers *held, const uint32_t *chosen) {
    size_t classes = kf_schema_shape(work->schema)->classes, cells = work->rows.count * work->rates;
    double size = 0;
    for (size_t at = 0; at < cells; at++) {
        size_t row = chosen[at / work->rates], k = at % work->rates;
        work->error[at] = kf_rate_of(kf_target(&held->rows, row), classes, k) / 2 -
                          held->predictions[row * held->outputs + (classes ? k + 1 : 0)] / 2;
        size = hypot(size, work->error[at] / sqrt((double)cells));
    }
    double most = classes ? INFINITY : MOST_DEVIATIONS, mean[KF_MOST_PAIR_RATES] = {0};
    for (size_t at = 0; size > 0 && at < cells; at++) {
        work->error[at] = fmax(-most, fmin(work->error[at] / size, most));
        mean[at % work->rates] += work->error[at] / (double)work->rows.count;
    }
    for (size_t at = 0; at < cells; at++)
        work->error[at] -= mean[at % work->rates];
}

/* Copies of a row err alike in any pair. */
static void start(searching *work, const kf_answers *held, kf_arena *scratch) {
    size_t count, slots = 1;
    const uint32_t *chosen = kf_list_originals(&held->rows, scratch, &count);
    while (slots < 2 * count)
        slots *= 2;
    size_t rates = kf_rate_count(held->outputs, KF_MOST_PAIR_RATES);
    *work = (searching){work->schema,
                        kf_rows_pick(&held->rows, chosen, count, scratch),
                        rates,
                        slots - 1,
                        KF_NEW(scratch, double, count *rates),
                        KF_NEW(scratch, double, count *rates),
                        KF_NEW(scratch, uint32_t, count),
                        KF_NEW(scratch, uint32_t, slots),
                        KF_NEW(scratch, uint64_t, count),
                        KF_NEW(scratch, double, count),
                        KF_NEW(scratch, double, count *rates)};
    if (!scratch->failed)
        find_errors(work, held, chosen);
}

static size_t list_candidates(const kf_schema *schema, candidate *candidates) {
    uint32_t column[MOST_COLUMNS];
    size_t columns = 0, count = 0;
    for (uint32_t j = 0; j < kf_schema_columns(schema) && columns < MOST_COLUMNS; j++) {
        if (kf_schema_column_kind(schema, j) != KF_COLUMN_CATEGORY ||
            kf_schema_shape(schema)->feature[kf_schema_first_feature(schema, j)].categories <
                FEWEST_CATEGORIES)
            continue;
        for (size_t i = 0; i < columns; i++)
            candidates[count++] = (candidate){{column[i], j}};
        column[columns++] = j;
    }
    return count;
}

static int by_gain(const void *a, const void *b) {
    const candidate *x = a, *y = b;
    if (x->gain != y->gain)
        return x->gain > y->gain ? -1 : 1;
    return x->columns.second != y->columns.second ? (x->columns.second > y->columns.second ? 1 : -1)
                                                  : (x->columns.first > y->columns.first ? 1 : -1);
}

/* Each is judged again on what those before it have left. */
static kf_status choose(const searching *work, candidate *candidates, size_t listed, kf_job *job,
                        kf_column_pair *pairs, size_t *count) {
    for (size_t c = 0; c < listed; c++) {
        candidates[c].gain = gain_of(work, candidates[c].columns);
        KF_TRY(kf_poll(job));
    }
    qsort(candidates, listed, sizeof *candidates, by_gain);
    double total = 0;
    for (size_t c = 0; c < listed && candidates[c].gain > 0 && *count < KF_MOST_PAIRS; c++) {
        double gain = gain_of(work, candidates[c].columns);
        if (gain < kf_constants.least_pair_gain)
            continue;
        for (size_t at = 0; at < work->rows.count * work->rates; at++)
            work->error[at] -= work->guess[at];
        pairs[(*count)++] = candidates[c].columns;
        total += gain;
    }
    *count = total < kf_constants.least_gain_of_pairs ? 0 : *count;
    return KF_OK;
}

kf_status kf_find_pairs(const kf_schema *schema, const kf_answers *held, kf_job *job,
                        kf_column_pair *pairs, size_t *count) {
    *count = 0;
    candidate candidates[MOST_COLUMNS * MOST_COLUMNS / 2];
    size_t listed = list_candidates(schema, candidates);
    if (listed == 0 || held->rows.count < FEWEST_ROWS || kf_schema_shape(schema)->classes == 1)
        return KF_OK;
    kf_arena scratch = {0};
    searching work = {schema};
    start(&work, held, &scratch);
    kf_status status = kf_arena_check(&scratch, job->error);
    if (status == KF_OK)
        status = choose(&work, candidates, listed, job, pairs, count);
    kf_arena_free(&scratch);
    return status;
}
