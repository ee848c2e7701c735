#include "learners/boost/fit/effects_fit.h"

#include <string.h>

#include "base/sizes.h"
#include "fast/newton.h"
#include "table/copies.h"

enum { SWEEPS = 12 };

/* The usual loss counts as so many rows in the estimate of the noise. */
static const double USUAL_ROWS = 30;

/* Evidence is a float, so no weight counts as more or less than this. */
static const double MOST_WEIGHT = 1e20;

/* One column's effects, and the sums over rows that they are stepped by. */
typedef struct {
    size_t feature;
    kf_effect_table *table;
    double *past;      /* [categories][outputs]: the residuals of earlier rows */
    double *descent;   /* [categories][outputs] */
    double *bound;     /* [categories][outputs]: on the curvature along each */
    double *curvature; /* [categories]: over all outputs */
} column;

typedef struct {
    const kf_effects_problem *problem;
    kf_effects *effects;
    size_t outputs, columns;
    column *column;
    float *descent;             /* [outputs], of one row */
    double *weight_with_copies; /* [rows] */
    double mean_weight, noise;
} fitting;

static double weight_of(const fitting *work, size_t row) {
    return fmax(1 / MOST_WEIGHT, fmin(kf_weight(work->problem->rows, row), MOST_WEIGHT));
}

/* The scores of the classes sum to a constant, so one of them is not free. */
static double free_outputs(const fitting *work) {
    return (double)kf_most(work->outputs - 1, 1);
}

/* The category that a row teaches, or -1. */
static int64_t taught_category(const fitting *work, const column *own, size_t row) {
    double cell = kf_cell(work->problem->rows, row, own->feature);
    if (!kf_effect_of(work->effects, own->feature, cell) ||
        kf_has_slot(&work->problem->grid->axis[own->feature], (size_t)cell))
        return -1;
    return row >= work->problem->rehearsed || own->table->evidence[(size_t)cell] == 0
               ? (int64_t)cell
               : -1;
}

/* Fills `work->descent`, and returns the curvature. Neither is weighted. */
static double newton_terms(fitting *work, size_t row) {
    const kf_effects_problem *problem = work->problem;
    const float *scores = problem->scores + row * work->outputs;
    bool is_soft = problem->loss->kind == KF_SOFTMAX && row < problem->rehearsed;
    memset(work->descent, 0, work->outputs * sizeof *work->descent);
    if (!kf_scores_are_sound(scores, work->outputs))
        return 0;
    double curvature = kf_newton_terms(problem->loss, work->noise, scores,
                                       is_soft ? 0 : kf_target(problem->rows, row), work->descent);
    for (size_t k = 0; is_soft && k < work->outputs; k++)
        work->descent[k] += problem->soft_labels[row * work->outputs + k] - (float)(k == 0);
    return curvature;
}

/* The Hessian of log loss is diagonally dominant, so twice its diagonal bounds it. */
static double curvature_bound(const fitting *work, size_t row, size_t output, double curvature) {
    const kf_effects_problem *problem = work->problem;
    if (problem->loss->kind != KF_SOFTMAX || curvature == 0)
        return curvature;
    double label = row < problem->rehearsed
                       ? problem->soft_labels[row * work->outputs + output]
                       : (double)(kf_target(problem->rows, row) == (double)output);
    double probability = label - work->descent[output];
    return fmax(2 * probability * (1 - probability), 0);
}

static void sum_rows(fitting *work, column *own) {
    memset(own->bound, 0, own->table->categories * work->outputs * sizeof *own->bound);
    memset(own->descent, 0, own->table->categories * work->outputs * sizeof *own->descent);
    memset(own->curvature, 0, own->table->categories * sizeof *own->curvature);
    for (size_t row = 0; row < work->problem->rows->count; row++) {
        int64_t category = taught_category(work, own, row);
        if (category < 0)
            continue;
        double weight = weight_of(work, row);
        double curvature = newton_terms(work, row);
        own->curvature[category] += weight * curvature;
        for (size_t k = 0, at = (size_t)category * work->outputs; k < work->outputs; k++, at++) {
            own->descent[at] += weight * work->descent[k];
            own->bound[at] += weight * curvature_bound(work, row, k, curvature);
        }
    }
}

/* Leaves the steps in `descent`. */
static void step_effects(const fitting *work, column *own) {
    const kf_effect_table *table = own->table;
    const kf_axis *axis = &work->problem->grid->axis[own->feature];
    double longest = kf_longest_step(work->problem->loss);
    for (size_t c = 0; c < table->categories; c++) {
        double prior = table->evidence[c] + table->ridge;
        for (size_t at = c * work->outputs; at < (c + 1) * work->outputs; at++) {
            double step = (own->descent[at] + own->past[at] - prior * table->effect[at]) /
                          (own->bound[at] + prior);
            own->descent[at] = kf_has_slot(axis, c) ? 0 : fmax(-longest, fmin(step, longest));
            table->effect[at] += (float)own->descent[at];
        }
    }
}

static void move_scores(const fitting *work, const column *own) {
    const kf_effects_problem *problem = work->problem;
    for (size_t row = 0; row < problem->rows->count; row++) {
        double cell = kf_cell(problem->rows, row, own->feature);
        bool has_effect = kf_effect_of(work->effects, own->feature, cell);
        for (size_t k = 0; has_effect && k < work->outputs; k++)
            problem->scores[row * work->outputs + k] +=
                (float)own->descent[(size_t)cell * work->outputs + k];
    }
}

static double evidence_of(const fitting *work, const column *own, size_t category) {
    return own->table->evidence[category] + own->curvature[category] / free_outputs(work);
}

static double ridge_for(const fitting *work, double variance) {
    const kf_loss *loss = work->problem->loss;
    if (kf_has_log_link(loss))
        variance = fmin(variance, kf_constants.most_log_effect_variance);
    return work->mean_weight * work->noise / variance;
}

static double first_variance(const fitting *work) {
    return kf_constants.first_effect_variance * kf_variance_unit(work->problem->loss, work->noise);
}

static void renew_ridge(const fitting *work, column *own) {
    kf_effect_table *table = own->table;
    const kf_axis *axis = &work->problem->grid->axis[own->feature];
    double determined = kf_constants.effect_prior_count;
    double squares = determined * first_variance(work);
    for (size_t c = 0; c < table->categories; c++) {
        if (kf_has_slot(axis, c))
            continue;
        determined += evidence_of(work, own, c) / (evidence_of(work, own, c) + table->ridge);
        for (size_t at = c * work->outputs; at < (c + 1) * work->outputs; at++)
            squares += pow(table->effect[at], 2) / free_outputs(work);
    }
    table->ridge = ridge_for(work, squares / determined);
}

/* The part of a row's residual that its own effect in this column has taken up. */
static double leverage(const fitting *work, const column *own, size_t category, double curvature) {
    return curvature / free_outputs(work) / (evidence_of(work, own, category) + own->table->ridge);
}

/* Pearson's estimate, from the real rows. */
static void renew_noise(fitting *work) {
    const kf_effects_problem *problem = work->problem;
    if (problem->loss->kind == KF_SOFTMAX)
        return;
    double freedom = USUAL_ROWS;
    double squares = USUAL_ROWS * kf_noise_of(problem->loss, problem->usual_loss);
    for (size_t row = problem->rehearsed; row < problem->rows->count; row++) {
        double curvature = newton_terms(work, row);
        double weight = weight_of(work, row);
        double left = 1;
        for (const column *own = work->column; own < work->column + work->columns; own++) {
            int64_t category = taught_category(work, own, row);
            left *= category < 0 ? 1
                                 : 1 - leverage(work, own, (size_t)category,
                                                work->weight_with_copies[row] * curvature);
        }
        freedom += fmax(left, 0);
        if (curvature > 0)
            squares += weight / work->mean_weight * pow(work->descent[0], 2) / curvature;
    }
    work->noise = fmax(1e-12, fmin(squares / freedom, 1e12));
}

/* Without a row and its copies, an effect would be lower by their descent over the rest of its
 * precision. */
static void add_left_out(fitting *work, float *left_out) {
    const kf_effects_problem *problem = work->problem;
    kf_effects_add_all(work->effects, problem->rows, left_out);
    for (size_t row = problem->rehearsed; row < problem->rows->count; row++) {
        double weight = work->weight_with_copies[row];
        double curvature = weight * newton_terms(work, row) / free_outputs(work);
        for (const column *own = work->column; own < work->column + work->columns; own++) {
            int64_t category = taught_category(work, own, row);
            if (category < 0)
                continue;
            double rest = fmax(evidence_of(work, own, (size_t)category) - curvature, 0);
            for (size_t k = 0; k < work->outputs; k++)
                left_out[row * work->outputs + k] -=
                    (float)(weight * work->descent[k] / (rest + own->table->ridge));
        }
    }
}

/* The ridge starts afresh, since one that has grown large would take many sweeps to come back. */
static column start_column(const fitting *work, size_t feature, kf_arena *scratch) {
    kf_effect_table *table = &work->effects->table[feature];
    column own = {feature,
                  table,
                  kf_alloc(scratch, table->categories, work->outputs * sizeof(double)),
                  kf_alloc(scratch, table->categories, work->outputs * sizeof(double)),
                  kf_alloc(scratch, table->categories, work->outputs * sizeof(double)),
                  KF_NEW(scratch, double, table->categories)};
    for (size_t at = 0; own.past && at < table->categories * work->outputs; at++)
        own.past[at] = table->effect[at] * (table->evidence[at / work->outputs] + table->ridge);
    table->ridge = ridge_for(work, first_variance(work));
    return own;
}

static void weigh_copies(fitting *work, kf_arena *scratch) {
    const kf_rows *rows = work->problem->rows;
    const uint32_t *original = kf_find_originals(rows, scratch);
    double *weight = work->weight_with_copies = KF_NEW(scratch, double, rows->count);
    for (size_t row = 0; !scratch->failed && row < rows->count; row++)
        weight[original[row]] += weight_of(work, row);
    for (size_t row = 0; !scratch->failed && row < rows->count; row++)
        weight[row] = weight[original[row]];
}

static kf_status start(fitting *work, kf_arena *scratch, kf_error *error) {
    const kf_effects_problem *problem = work->problem;
    size_t first = problem->rehearsed < problem->rows->count ? problem->rehearsed : 0;
    for (size_t row = first; row < problem->rows->count; row++)
        work->mean_weight += weight_of(work, row) / (double)(problem->rows->count - first);
    work->noise = kf_noise_of(problem->loss, problem->usual_loss);
    work->descent = KF_NEW(scratch, float, work->outputs);
    weigh_copies(work, scratch);
    work->column = KF_NEW(scratch, column, work->effects->features);
    for (size_t j = 0; work->column && j < work->effects->features; j++)
        if (work->effects->table[j].categories > 0)
            work->column[work->columns++] = start_column(work, j, scratch);
    kf_effects_add_all(work->effects, problem->rows, problem->scores);
    return kf_arena_check(scratch, error);
}

static kf_status fit(fitting *work, kf_arena *scratch, kf_job *job, float *left_out) {
    KF_TRY(start(work, scratch, job->error));
    column *end = work->column + work->columns;
    for (size_t sweep = 0; sweep < SWEEPS; sweep++) {
        for (column *own = work->column; own < end; own++) {
            if (sweep > 0)
                renew_ridge(work, own);
            sum_rows(work, own);
            step_effects(work, own);
            move_scores(work, own);
            KF_TRY(kf_poll(job));
        }
        renew_noise(work);
    }
    if (left_out)
        add_left_out(work, left_out);
    for (column *own = work->column; own < end; own++)
        for (size_t c = 0; c < own->table->categories; c++)
            own->table->evidence[c] = (float)fmin(evidence_of(work, own, c), 1e35);
    return KF_OK;
}

kf_status kf_effects_fit(const kf_effects_problem *problem, kf_job *job, kf_effects *effects,
                         float *left_out) {
    kf_arena scratch = {0};
    fitting work = {problem, effects, effects->outputs};
    kf_status status = fit(&work, &scratch, job, left_out);
    kf_arena_free(&scratch);
    return status;
}
