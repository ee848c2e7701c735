#include "model/intervals.h"

#include <float.h>
#include <math.h>

#include "base/number.h"
#include "base/random.h"
#include "base/sizes.h"
#include "model/error_size.h"
#include "model/histogram.h"
#include "table/table.h"

struct kf_intervals {
    kf_error_size size;
    kf_histogram scores;
};

/* Limits on the rows that are looked at, which keep the cost far below that of learning them. */
enum { FEWEST_SAMPLED = 1024, MOST_SAMPLED = 8192, MOST_CELLS = 1 << 17 };
enum { FOLDS = 4, FEWEST_HELD = 20, ROWS_PER_TASK = 4096 };

/* At an update the past counts as no more than this many batches, or else this many rows. */
static const double PAST_BATCHES = 4, PAST_SCORES = 500, PAST_SIZES = 2000;

static double finite_value(double value) {
    return fmax(-DBL_MAX, fmin(value, DBL_MAX));
}

/* ---- Learning ------------------------------------------------------------------------------- */

typedef struct {
    const kf_shape *shape;
    kf_arena *arena;
    kf_arena scratch;
    kf_random random;
    kf_intervals *made;
} learning;

/* In random order, and then once more in that order, so that all but any run of them is a run too.
 * There are none if an allocation fails. */
static kf_misses sample_misses(learning *work, const kf_answers *answers) {
    size_t rows = answers ? answers->rows.count : 0, width = work->shape->features + 1;
    size_t count =
        kf_least(rows, kf_most(FEWEST_SAMPLED, kf_least(MOST_SAMPLED, MOST_CELLS / width)));
    uint32_t *order = KF_NEW(&work->scratch, uint32_t, rows);
    kf_miss *miss = KF_NEW(&work->scratch, kf_miss, 2 * count);
    double *inputs = kf_alloc(&work->scratch, count, width * sizeof *inputs);
    if (work->scratch.failed || count == 0)
        return (kf_misses){0};
    kf_permutation(&work->random, order, rows);
    for (size_t i = 0; i < count; i++, inputs += width) {
        inputs[0] = answers->predictions[order[i]];
        kf_rows_gather(&answers->rows, order[i], 1, inputs + 1);
        miss[i] = miss[count + i] =
            (kf_miss){finite_value(kf_target(&answers->rows, order[i]) - inputs[0]), inputs};
    }
    return (kf_misses){miss, count};
}

static bool has_failed(const learning *work) {
    return work->scratch.failed || work->arena->failed;
}

static void add_scores(kf_histogram *scores, kf_misses misses, const kf_error_size *size,
                       double factor) {
    for (const kf_miss *miss = misses.miss; miss < misses.miss + misses.count; miss++) {
        double expected = factor * kf_error_size_at(size, miss->inputs);
        kf_histogram_add(scores, expected > 0 ? miss->error / expected : 0, 1);
    }
}

/* Each fold is scored by sizes that were learned from the others. */
static void start(learning *work, kf_misses misses) {
    kf_arena *scratch = &work->scratch;
    work->made->size = kf_error_size_learn(work->shape, NULL, 0, misses, work->arena, scratch);
    for (size_t fold = 0; fold < FOLDS; fold++) {
        size_t first = fold * misses.count / FOLDS, end = (fold + 1) * misses.count / FOLDS;
        kf_misses others = {misses.miss + end, misses.count - (end - first)};
        kf_error_size size = kf_error_size_learn(work->shape, NULL, 0, others, scratch, scratch);
        if (has_failed(work))
            return;
        add_scores(&work->made->scores, (kf_misses){misses.miss + first, end - first},
                   size.unit > 0 ? &size : &work->made->size, 1);
    }
}

static double share_kept(double past, double past_rows, size_t batch_rows) {
    return fmin(1, fmax(past_rows, PAST_BATCHES * (double)batch_rows) / past);
}

/* The part of the batch's surprise that the new sizes allow for already: more noise, or less. What
 * remains is drift, which the scores must allow for. */
static double surprise_taken_up(learning *work, const kf_error_size *old, kf_misses before) {
    double *ratios = KF_NEW(&work->scratch, double, before.count);
    if (has_failed(work))
        return 1;
    double log_growth = 0;
    for (size_t i = 0; i < before.count; i++) {
        double expected = kf_error_size_at(old, before.miss[i].inputs);
        ratios[i] = fabs(before.miss[i].error) / expected;
        log_growth += log(kf_error_size_at(&work->made->size, before.miss[i].inputs) / expected);
    }
    double growth = exp(log_growth / (double)before.count);
    double surprise = kf_typical_ratio(ratios, before.count, 0);
    return fmax(fmin(1, growth), fmin(surprise, fmax(1, growth)));
}

/* Under drift the errors of a batch move together, so the past holds fewer cases than scores, and
 * its quantiles fall short. As in adaptive conformal inference, the past is stretched by the share
 * of the batch that was missed beyond the plan, or shrunk likewise. A small batch counts less. */
static double correction(const kf_intervals *old, kf_misses before) {
    const double level = 0.9;
    kf_range range = kf_histogram_range(&old->scores, level);
    double shortfall = 0;
    for (const kf_miss *miss = before.miss; miss < before.miss + before.count; miss++) {
        double score = miss->error / kf_error_size_at(&old->size, miss->inputs);
        shortfall += level - (range.low <= score && score <= range.high);
    }
    return exp(shortfall / fmax((double)before.count, PAST_SCORES / PAST_BATCHES));
}

/* Sizes follow the errors of the new model, where there are enough. Scores come from the old
 * model, since it met this batch as the new one will meet the next. */
static void adapt(learning *work, const kf_intervals *old, kf_misses before, kf_misses held) {
    kf_misses lesson = held.count >= FEWEST_HELD ? held : before;
    kf_size_source past = {&old->size, NULL,
                           share_kept(old->size.misses, PAST_SIZES, lesson.count)};
    work->made->size =
        kf_error_size_learn(work->shape, &past, 1, lesson, work->arena, &work->scratch);
    kf_histogram *scores = &work->made->scores;
    add_scores(scores, before, &old->size, surprise_taken_up(work, &old->size, before));
    kf_histogram_absorb(scores, &old->scores, correction(old, before),
                        share_kept(kf_histogram_weight(&old->scores), PAST_SCORES, before.count));
}

static learning begin(kf_model *model) {
    return (learning){
        .shape = kf_model_shape(model),
        .arena = &model->arena,
        .random = {kf_seed_for((uint64_t)model->settings->seed, model->history.rows_seen)},
        .made = KF_NEW(&model->arena, kf_intervals, 1)};
}

static kf_status finish(learning *work, kf_error *error, const kf_intervals **result) {
    bool failed = has_failed(work);
    kf_arena_free(&work->scratch);
    if (failed)
        return kf_fail_no_memory(error);
    *result = kf_histogram_weight(&work->made->scores) >= 1 ? work->made : NULL;
    return KF_OK;
}

kf_status kf_intervals_learn(kf_model *model, const kf_intervals *old, const kf_answers *before,
                             const kf_answers *held, kf_error *error,
                             const kf_intervals **learned) {
    *learned = NULL;
    if (model->throwaway || kf_model_shape(model)->classes)
        return KF_OK;
    learning work = begin(model);
    kf_misses old_misses = sample_misses(&work, before), new_misses = sample_misses(&work, held);
    if (has_failed(&work))
        return finish(&work, error, learned);
    if (old && old->size.unit > 0)
        adapt(&work, old, old_misses, new_misses);
    else if (old_misses.count + new_misses.count > 0)
        start(&work, old_misses.count && new_misses.count < FEWEST_HELD ? old_misses : new_misses);
    return finish(&work, error, learned);
}

kf_status kf_intervals_merge(kf_model *model, const kf_intervals_part *parts, size_t count,
                             kf_error *error, const kf_intervals **merged) {
    *merged = NULL;
    double rows = 0, scores = 0;
    for (size_t i = 0; i < count; i++) {
        rows += parts[i].intervals ? parts[i].rows : 0;
        scores += parts[i].intervals ? kf_histogram_weight(&parts[i].intervals->scores) : 0;
    }
    if (rows == 0)
        return KF_OK;
    learning work = begin(model);
    kf_size_source *sources = KF_NEW(&work.scratch, kf_size_source, count);
    size_t used = 0;
    for (const kf_intervals_part *part = parts; sources && part < parts + count; part++)
        if (part->intervals)
            sources[used++] =
                (kf_size_source){&part->intervals->size, part->map, part->rows / rows};
    kf_error_size size =
        kf_error_size_learn(work.shape, sources, used, (kf_misses){0}, work.arena, &work.scratch);
    for (const kf_intervals_part *part = parts; !has_failed(&work) && part < parts + count;
         part++) {
        const kf_intervals *own = part->intervals;
        work.made->size = size;
        if (own)
            kf_histogram_absorb(&work.made->scores, &own->scores,
                                size.unit > 0 ? own->size.unit / size.unit : 0,
                                part->rows / rows * scores / kf_histogram_weight(&own->scores));
    }
    return finish(&work, error, merged);
}

/* ---- Predicting ----------------------------------------------------------------------------- */

typedef struct {
    const kf_error_size *size;
    kf_range scores;
    double least; /* that a target can be */
    kf_answers answers;
    double *inputs; /* a row for each worker */
    double *out;
} bracketing;

static kf_status bracket_task(void *context, size_t index, size_t worker, kf_job *job) {
    (void)job;
    const bracketing *work = context;
    const kf_rows *rows = &work->answers.rows;
    double *inputs = work->inputs + worker * work->size->terms;
    for (size_t i = index * ROWS_PER_TASK; i < kf_least(rows->count, (index + 1) * ROWS_PER_TASK);
         i++) {
        double prediction = inputs[0] = work->answers.predictions[i];
        kf_rows_gather(rows, i, 1, inputs + 1);
        double size = kf_error_size_at(work->size, inputs);
        work->out[3 * i] = prediction;
        work->out[3 * i + 1] = fmax(prediction + size * work->scores.low, work->least);
        work->out[3 * i + 2] = finite_value(prediction + size * work->scores.high);
    }
    return KF_OK;
}

static kf_status bracket(const kf_model *model, const kf_table *table, bracketing *work,
                         kf_arena *scratch, kf_job *job) {
    kf_rows rows;
    job->stage = "predicting";
    KF_TRY(kf_schema_read(model->schema, table, KF_READ_FEATURES, scratch, NULL, job, &rows));
    work->inputs = kf_alloc(scratch, (size_t)job->run.threads, work->size->terms * sizeof(double));
    KF_TRY(kf_answer(kf_model_predictor(model), &rows, scratch, job, &work->answers));
    return kf_parallel(job, kf_blocks(rows.count, ROWS_PER_TASK), bracket_task, work);
}

static kf_status check_request(const kf_model *model, const kf_intervals *intervals, size_t rows,
                               double level, size_t capacity, kf_error *error) {
    if (!(level > 0 && level < 1))
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "an interval's level must lie between 0 and 1, as 0.9 does, but is %s",
                       kf_format(level).text);
    if (kf_model_shape(model)->classes)
        return kf_fail(error, KF_UNSUPPORTED,
                       "intervals are for regression, and this model predicts classes");
    if (!intervals)
        return kf_fail(error, KF_UNSUPPORTED,
                       "this model has no intervals yet, since it has not been tried on rows that "
                       "it had not learned: train it with validation rows, or update it");
    if (rows > capacity / 3)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "the buffer holds %zu numbers, too few for %zu rows of 3", capacity, rows);
    return KF_OK;
}

kf_status kf_intervals_predict(const kf_model *model, const kf_intervals *intervals,
                               const kf_table *table, double level, kf_job *job, double *out,
                               size_t capacity) {
    KF_TRY(check_request(model, intervals, kf_table_rows(table), level, capacity, job->error));
    int loss = kf_metric_of(model->settings).loss;
    bracketing work = {&intervals->size, kf_histogram_range(&intervals->scores, level),
                       loss == KF_LOSS_POISSON || loss == KF_LOSS_TWEEDIE ? 0 : -DBL_MAX};
    work.out = out;
    kf_arena scratch = {0};
    kf_status status = bracket(model, table, &work, &scratch, job);
    kf_arena_free(&scratch);
    return status;
}

/* ---- The file ------------------------------------------------------------------------------- */

void kf_intervals_save(const kf_intervals *intervals, kf_writer *out) {
    if (!intervals)
        return;
    kf_histogram_save(&intervals->scores, out);
    kf_error_size_save(&intervals->size, out);
}

const kf_intervals *kf_intervals_load(kf_reader *in, kf_model *model) {
    kf_intervals *intervals = in->left ? KF_NEW(&model->arena, kf_intervals, 1) : NULL;
    if (!intervals)
        return NULL;
    kf_histogram_load(in, &intervals->scores);
    kf_expect(in, !kf_model_shape(model)->classes && kf_histogram_weight(&intervals->scores) >= 1);
    intervals->size = kf_error_size_load(in, kf_model_shape(model), &model->arena);
    return intervals;
}
