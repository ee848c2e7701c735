#include "intervals/intervals.h"

#include <float.h>
#include <math.h>

#include "base/random.h"
#include "base/sizes.h"
#include "intervals/error_size.h"
#include "intervals/histogram.h"

struct kf_intervals {
    kf_error_size size;
    kf_histogram scores;
};

/* Limits on the rows that are looked at, which keep the cost far below that of learning them. */
enum { FEWEST_SAMPLED = 1024, MOST_SAMPLED = 8192, MOST_CELLS = 1 << 17 };
enum { FOLDS = 4, FEWEST_HELD = 20, FEWEST_SCORES = 30, ROWS_PER_TASK = 4096 };

/* At an update the past counts as no more than this many batches, or else this many rows. */
static const double PAST_BATCHES = 4, PAST_SCORES = 500, PAST_SIZES = 8000;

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
static kf_residuals sample_residuals(learning *work, const kf_answers *answers) {
    size_t rows = answers ? answers->rows.count : 0, width = work->shape->features + 1;
    size_t count =
        kf_least(rows, kf_most(FEWEST_SAMPLED, kf_least(MOST_SAMPLED, MOST_CELLS / width)));
    uint32_t *order = KF_NEW(&work->scratch, uint32_t, rows);
    kf_residual *residual = KF_NEW(&work->scratch, kf_residual, 2 * count);
    double *inputs = kf_alloc(&work->scratch, count, width * sizeof *inputs);
    if (work->scratch.failed || count == 0)
        return (kf_residuals){0};
    kf_permutation(&work->random, order, rows);
    for (size_t i = 0; i < count; i++, inputs += width) {
        inputs[0] = answers->predictions[order[i]];
        kf_rows_gather(&answers->rows, order[i], 1, inputs + 1);
        residual[i] = residual[count + i] =
            (kf_residual){finite_value(kf_target(&answers->rows, order[i]) - inputs[0]), inputs};
    }
    return (kf_residuals){residual, count};
}

static bool has_failed(const learning *work) {
    return work->scratch.failed || work->arena->failed;
}

/* Returns the sum of their squares. */
static double add_scores(kf_histogram *scores, kf_residuals residuals, const kf_error_size *size,
                         double factor) {
    double squares = 0;
    for (size_t i = 0; i < residuals.count; i++) {
        const kf_residual *residual = &residuals.residual[i];
        double expected = factor * kf_error_size_at(size, residual->inputs);
        double score = expected > 0 ? residual->error / expected : 0;
        kf_histogram_add(scores, score, 1);
        squares += score * score;
    }
    return squares;
}

/* A few scores may all be small, or all lie on one side. They are made up to FEWEST_SCORES with
 * what a next one could be: Student's t, at their root mean square. */
static void add_prior_scores(learning *work, size_t count, double squares) {
    enum { DRAWS = 2000 };
    for (size_t draw = 0; count < FEWEST_SCORES && draw < DRAWS; draw++) {
        double chi_square = 0;
        for (size_t i = 0; i < count; i++)
            chi_square += pow(kf_random_normal(&work->random), 2);
        kf_histogram_add(&work->made->scores,
                         kf_random_normal(&work->random) * sqrt(squares / (chi_square + 1e-12)),
                         (double)(FEWEST_SCORES - count) / DRAWS);
    }
}

/* Each fold is scored by sizes that were learned from the others. */
static void start(learning *work, kf_residuals residuals) {
    kf_arena *scratch = &work->scratch;
    work->made->size = kf_error_size_learn(work->shape, NULL, 0, residuals, work->arena, scratch);
    double squares = 0;
    for (size_t fold = 0; fold < FOLDS; fold++) {
        size_t first = fold * residuals.count / FOLDS, end = (fold + 1) * residuals.count / FOLDS;
        kf_residuals others = {residuals.residual + end, residuals.count - (end - first)};
        kf_error_size size = kf_error_size_learn(work->shape, NULL, 0, others, scratch, scratch);
        if (has_failed(work))
            return;
        squares +=
            add_scores(&work->made->scores, (kf_residuals){residuals.residual + first, end - first},
                       size.unit > 0 ? &size : &work->made->size, 1);
    }
    add_prior_scores(work, residuals.count, squares);
}

static double share_kept(double past, double past_rows, size_t batch_rows) {
    return fmin(1, fmax(past_rows, PAST_BATCHES * (double)batch_rows) / past);
}

/* The part of the batch's surprise that the new sizes allow for already: more noise, or less. What
 * remains is drift, which the scores must allow for. */
static double surprise_taken_up(learning *work, const kf_error_size *old, kf_residuals before) {
    double *ratios = KF_NEW(&work->scratch, double, before.count);
    if (has_failed(work))
        return 1;
    double log_growth = 0;
    for (size_t i = 0; i < before.count; i++) {
        double expected = kf_error_size_at(old, before.residual[i].inputs);
        ratios[i] = fabs(before.residual[i].error) / expected;
        log_growth +=
            log(kf_error_size_at(&work->made->size, before.residual[i].inputs) / expected);
    }
    double growth = exp(log_growth / (double)before.count);
    double surprise = kf_typical_ratio(ratios, before.count, 0);
    return fmax(fmin(1, growth), fmin(surprise, fmax(1, growth)));
}

/* For each row, 1 if the old interval missed it, less the share that it was meant to miss. */
static double *excess_misses(learning *work, const kf_intervals *old, kf_residuals before) {
    const double level = 0.9;
    kf_range range = kf_histogram_range(&old->scores, level);
    double *excess = KF_NEW(&work->scratch, double, before.count);
    for (size_t i = 0; excess && i < before.count; i++) {
        const kf_residual *residual = &before.residual[i];
        double score = residual->error / kf_error_size_at(&old->size, residual->inputs);
        excess[i] = level - (range.low <= score && score <= range.high);
    }
    return excess;
}

/* Under drift the errors of a batch move together, so the past holds fewer cases than scores, and
 * its quantiles fall short. As in adaptive conformal inference, the past is stretched by twice the
 * share of the batch that was missed beyond the plan, or shrunk likewise. A small batch counts
 * less. */
static double correction(const double *excess, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += excess[i];
    return exp(2 * sum / fmax((double)count, PAST_SCORES / PAST_BATCHES));
}

/* Sizes and scores come from the old model, since it met this batch as the new one will meet the
 * next. */
static void adapt(learning *work, const kf_intervals *old, kf_residuals before) {
    kf_size_source past = {&old->size, NULL,
                           share_kept(old->size.residuals, PAST_SIZES, before.count)};
    work->made->size =
        kf_error_size_learn(work->shape, &past, 1, before, work->arena, &work->scratch);
    const double *excess = excess_misses(work, old, before);
    if (has_failed(work))
        return;
    kf_histogram *scores = &work->made->scores;
    add_scores(scores, before, &old->size, surprise_taken_up(work, &old->size, before));
    kf_histogram_absorb(scores, &old->scores, correction(excess, before.count),
                        share_kept(kf_histogram_weight(&old->scores), PAST_SCORES, before.count));
    kf_error_size_correct(&work->made->size, before, excess);
}

static learning begin(kf_intervals_context context) {
    return (learning){.shape = context.shape,
                      .arena = context.arena,
                      .random = {context.seed},
                      .made = KF_NEW(context.arena, kf_intervals, 1)};
}

static kf_status finish(learning *work, kf_error *error, const kf_intervals **result) {
    bool failed = has_failed(work);
    kf_arena_free(&work->scratch);
    if (failed)
        return kf_fail_no_memory(error);
    *result = kf_histogram_weight(&work->made->scores) >= 1 ? work->made : NULL;
    return KF_OK;
}

kf_status kf_intervals_learn(kf_intervals_context context, const kf_intervals *old,
                             const kf_answers *before, const kf_answers *held, kf_error *error,
                             const kf_intervals **learned) {
    *learned = NULL;
    if (context.shape->classes)
        return KF_OK;
    learning work = begin(context);
    kf_residuals old_residuals = sample_residuals(&work, before),
                 new_residuals = sample_residuals(&work, held);
    if (has_failed(&work))
        return finish(&work, error, learned);
    if (old && old->size.unit > 0)
        adapt(&work, old, old_residuals);
    else if (old_residuals.count + new_residuals.count > 0)
        start(&work, old_residuals.count && new_residuals.count < FEWEST_HELD ? old_residuals
                                                                              : new_residuals);
    return finish(&work, error, learned);
}

kf_status kf_intervals_merge(kf_intervals_context context, const kf_intervals_part *parts,
                             size_t count, kf_error *error, const kf_intervals **merged) {
    *merged = NULL;
    double rows = 0, scores = 0;
    for (size_t i = 0; i < count; i++) {
        rows += parts[i].intervals ? parts[i].rows : 0;
        scores += parts[i].intervals ? kf_histogram_weight(&parts[i].intervals->scores) : 0;
    }
    if (rows == 0)
        return KF_OK;
    learning work = begin(context);
    kf_size_source *sources = KF_NEW(&work.scratch, kf_size_source, count);
    size_t used = 0;
    for (const kf_intervals_part *part = parts; sources && part < parts + count; part++)
        if (part->intervals)
            sources[used++] =
                (kf_size_source){&part->intervals->size, part->map, part->rows / rows};
    kf_error_size size = kf_error_size_learn(work.shape, sources, used, (kf_residuals){0},
                                             work.arena, &work.scratch);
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
    kf_answers answers;
    double reach;   /* of a normal error, in deviations */
    double *inputs; /* a row for each worker */
    double *out;
} bracketing;

/* How far a normal error of deviation 1 reaches with probability `level`, by bisection. */
static double normal_reach(double level) {
    double low = 0, high = 10;
    for (int step = 0; step < 40; step++)
        *(erf((low + high) / 2 / sqrt(2)) < level ? &low : &high) = (low + high) / 2;
    return high;
}

/* An error that the learner is unsure of adds to the usual one. Where such rows are common, the
 * sizes allow for it already, and it must not count twice. */
static double widened(double usual, double unsure) {
    return fmax(usual, hypot(fmin(usual, unsure), unsure));
}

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
        double below = -size * work->scores.low, above = size * work->scores.high;
        double deviation = kf_uncertainty(work->answers.predictor, inputs + 1, prediction);
        work->out[3 * i] = prediction;
        work->out[3 * i + 1] = finite_value(prediction - widened(below, work->reach * deviation));
        work->out[3 * i + 2] = finite_value(prediction + widened(above, work->reach * deviation));
    }
    return KF_OK;
}

kf_status kf_intervals_predict(const kf_intervals *intervals, const kf_answers *answers,
                               double level, kf_job *job, double *out) {
    kf_arena scratch = {0};
    bracketing work = {&intervals->size, kf_histogram_range(&intervals->scores, level), *answers,
                       normal_reach(level)};
    work.inputs = kf_alloc(&scratch, (size_t)job->run.threads, work.size->terms * sizeof(double));
    work.out = out;
    KF_TRY(kf_arena_check(&scratch, job->error));
    kf_status status =
        kf_parallel(job, kf_blocks(answers->rows.count, ROWS_PER_TASK), bracket_task, &work);
    kf_arena_free(&scratch);
    return status;
}

/* This undoes how kf_histogram_range shares the misses between the two sides. */
kf_interval_end kf_intervals_end_at(const kf_intervals *intervals, double quantile) {
    double excess = quantile - kf_histogram_negative_share(&intervals->scores);
    double central = excess > 0 ? 2 * quantile - 1 : 1 - 2 * quantile;
    return (kf_interval_end){fmax(central, fabs(excess)), excess > 0};
}

/* ---- The file ------------------------------------------------------------------------------- */

void kf_intervals_save(const kf_intervals *intervals, kf_writer *out) {
    if (!intervals)
        return;
    kf_histogram_save(&intervals->scores, out);
    kf_error_size_save(&intervals->size, out);
}

const kf_intervals *kf_intervals_load(kf_reader *in, const kf_shape *shape, kf_arena *arena) {
    kf_intervals *intervals = in->left ? KF_NEW(arena, kf_intervals, 1) : NULL;
    if (!intervals)
        return NULL;
    kf_histogram_load(in, &intervals->scores);
    kf_expect(in, !shape->classes && kf_histogram_weight(&intervals->scores) >= 1);
    intervals->size = kf_error_size_load(in, shape, arena);
    return intervals;
}
