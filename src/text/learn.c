#include "text/learn.h"

#include <math.h>

#include "base/random.h"
#include "base/sizes.h"
#include "table/copies.h"
#include "text/filter.h"

/* So many rows with one text are scored together, before any is learned. A text that comes more
 * often is no copy but a common phrase, and will be known when it comes again. */
enum { MOST_COPIES = 8, ROWS_PER_POLL = 256 };

/* A batch of more than this share of the past changes the lexicon markedly. */
static const double LARGE_SHARE = 0.1;

static const double RECENT_ROWS = 50, RECENT_ROWS_OF_A_CLASS = 10;

/* A float that has counted more would stop growing. */
static const double MOST_COUNTED_ROWS = 2e6;

typedef struct {
    const kf_text_batch *batch;
    const double *key; /* of each row: copies share one */
    const uint32_t *order;
    size_t longest;

    /* One pass starts at the first row of the order, and any other at the middle. */
    size_t passes, start[2];
    kf_lexicon *lexicon[2];
    kf_arena *arena[2];
} learning;

/* A random order, but with copies together. A sorted batch would give its targets away. */
static void shuffle(learning *work, kf_arena *scratch) {
    const kf_text_batch *batch = work->batch;
    size_t count = batch->rows->count;
    double *key = KF_NEW(scratch, double, count), last = -1;
    const uint32_t *original = batch->are_labels ? kf_find_originals(batch->rows, scratch) : NULL;
    for (size_t i = 0; key && i < count; i++) {
        kf_span text = batch->text[i];
        uint64_t seed = kf_seed_for(batch->seed, original ? original[i] : 0);
        key[i] = (double)(kf_hash(text.length ? text.start : "", text.length, seed) >> 11);
        work->longest = kf_most(work->longest, text.length);
    }
    const uint32_t *order = kf_rising_order(key, count, scratch);
    for (size_t i = 0, copies = 0; !scratch->failed && i < count; i++) {
        copies = key[order[i]] == last ? copies + 1 : 0;
        last = key[order[i]];
        key[order[i]] = (double)(kf_seed_for((uint64_t)last, copies / MOST_COPIES) >> 11);
    }
    work->key = key;
    work->order = kf_rising_order(key, count, scratch);
}

static bool follows_copy(const learning *work, size_t place) {
    return place > 0 && work->key[work->order[place]] == work->key[work->order[place - 1]];
}

static kf_status learn_rows(const learning *work, size_t pass, kf_text_filter *filter,
                            kf_job *job) {
    const kf_rows *rows = work->batch->rows;
    size_t outputs = work->lexicon[pass]->outputs;
    double scores[KF_MOST_WORD_CLASSES];
    bool has_words = false;
    for (size_t i = 0; i < rows->count; i++) {
        size_t place = (work->start[pass] + i) % rows->count, row = work->order[place];
        bool is_scored = work->passes == 1 || (place < work->start[1]) == (pass == 1);
        if (!follows_copy(work, place))
            has_words =
                kf_text_filter_read(filter, work->batch->text[row], is_scored ? scores : NULL);
        if (has_words && is_scored)
            memcpy(work->batch->scores + kf_row_entry(rows, row) * outputs, scores,
                   outputs * sizeof *scores);
        if (has_words)
            kf_text_filter_step(filter, kf_target(rows, row), kf_weight(rows, row));
        if (i % ROWS_PER_POLL == ROWS_PER_POLL - 1)
            KF_TRY(kf_poll(job));
    }
    return kf_arena_check(work->arena[pass], job->error);
}

static kf_status make_pass(void *context, size_t pass, size_t worker, kf_job *job) {
    (void)worker;
    const learning *work = context;
    kf_arena scratch = {0};
    kf_text_filter *filter = kf_text_filter_new(
        work->lexicon[pass], work->longest, work->batch->are_labels, work->arena[pass], &scratch);
    kf_status status = filter ? learn_rows(work, pass, filter, job) : kf_fail_no_memory(job->error);
    kf_arena_free(&scratch);
    return status;
}

/* The weights are floats, so they must not depend on the target's units. */
static void find_scale(const kf_rows *rows, kf_lexicon *lexicon) {
    double mean = 0, deviation = 0, count = (double)rows->count;
    for (size_t i = 0; i < rows->count; i++)
        mean += kf_target(rows, i) / count;
    for (size_t i = 0; i < rows->count; i++)
        deviation += fabs(kf_target(rows, i) / 2 - mean / 2) / count;
    lexicon->centre = mean;
    lexicon->scale = deviation > 1e-9 * fabs(mean) ? deviation : mean != 0 ? fabs(mean) : 1;
}

/* The shares of the classes in the batch and, if that is too small to tell, in the recent past. */
static void follow_classes(const kf_rows *rows, kf_lexicon *lexicon) {
    double total = 0, count = (double)rows->count;
    double few = RECENT_ROWS + RECENT_ROWS_OF_A_CLASS * (double)lexicon->outputs;
    double past = fmin(lexicon->rows, few * exp(-10 * count / few));
    for (size_t i = 0; i < rows->count; i++)
        total += kf_weight(rows, i) / count;
    for (size_t k = 0; k < lexicon->outputs; k++)
        lexicon->base[k] *= (float)(past / (past + count));
    for (size_t i = 0; i < rows->count; i++)
        if (kf_target(rows, i) < (double)lexicon->outputs)
            lexicon->base[(size_t)kf_target(rows, i)] +=
                (float)(kf_weight(rows, i) / total / (past + count));
}

/* The first rows of a large batch would be scored far worse than later rows will be. So a spare
 * lexicon learns its halves the other way round, and each lexicon scores only its second half. */
static kf_status learn(learning *work, const kf_lexicon *old, kf_arena *scratch, kf_job *job) {
    const kf_text_batch *batch = work->batch;
    size_t count = batch->rows->count;
    shuffle(work, scratch);
    KF_TRY(kf_arena_check(scratch, job->error));
    size_t *middle = &work->start[1];
    for (*middle = count / 2; follows_copy(work, *middle);)
        --*middle;
    work->passes = *middle > 0 && (double)count > LARGE_SHARE * (old ? old->rows : 0) ? 2 : 1;
    for (size_t pass = 0; pass < work->passes; pass++) {
        kf_lexicon *own = kf_lexicon_copy(old, batch->classes, work->arena[pass]);
        if (!own)
            return kf_fail_no_memory(job->error);
        if (own->rows > MOST_COUNTED_ROWS) {
            kf_lexicon_forget(own, 0.5, work->arena[pass]);
            own->rows /= 2;
        }
        if (own->classifies)
            follow_classes(batch->rows, own);
        else if (own->rows == 0)
            find_scale(batch->rows, own);
        work->lexicon[pass] = own;
    }
    return kf_parallel(job, work->passes, make_pass, work);
}

kf_status kf_lexicon_learn(const kf_lexicon *old, const kf_text_batch *batch, kf_arena *arena,
                           kf_job *job, kf_lexicon **learned) {
    kf_arena scratch = {0};
    learning work = {batch, .arena = {arena, &scratch}};
    kf_status status = learn(&work, old, &scratch, job);
    kf_arena_free(&scratch);
    *learned = work.lexicon[0];
    return status;
}
