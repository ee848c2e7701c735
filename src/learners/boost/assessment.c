#include "learners/boost/assessment.h"

#include <math.h>

#include "base/random.h"
#include "base/sizes.h"
#include "settings/constants.h"

enum { MOST_ROWS = 4096, MOST_NEIGHBOURS = 1024 };

bool kf_is_usual(const kf_boost_state *old, double loss, double tolerance) {
    return kf_is_within(&old->ensemble.loss, loss, old->usual_loss, tolerance);
}

/* The old model's scores for a row, without its fast layer. */
static void read_slowly(const kf_boost_state *old, const kf_scored_rows *scored, size_t index,
                        const float *levels, kf_head_row *row) {
    size_t outputs = old->ensemble.loss.outputs;
    kf_head old_levels = kf_head_levels(old->head);
    kf_head_read_scored(&old_levels, scored, index, row);
    for (size_t k = 0, at = index * outputs; levels && k < outputs; k++, at++)
        row->scores[k] = scored->scores[at] + levels[at];
}

static void add_loss(const kf_loss *loss, const float *scores, double target, double share,
                     double *mean) {
    *mean += (kf_loss_at(loss, scores, target) - *mean) * share;
}

kf_status kf_assess(const kf_boost_state *old, const kf_fit_input *input,
                    const kf_scored_rows *scored, const float *levels, kf_arena *arena, kf_job *job,
                    kf_assessment *assessment) {
    const kf_loss *loss = &old->ensemble.loss;
    const kf_rows *rows = input->rows;
    size_t count = kf_least(rows->count, MOST_ROWS);
    size_t classes = kf_classifies(loss) ? loss->outputs : 0;
    uint32_t *order = KF_NEW(arena, uint32_t, rows->count);
    double *cells = kf_alloc(arena, count, rows->features * sizeof *cells);
    double *target = KF_NEW(arena, double, count);
    double *predicted = kf_alloc(arena, count, loss->outputs * sizeof *predicted);
    kf_head_row row = kf_head_row_new(rows->features, loss->outputs, arena);
    KF_TRY(kf_arena_check(arena, job->error));
    kf_permutation(&(kf_random){input->seed}, order, rows->count);
    double weight = 0;
    for (size_t i = 0; i < count; i++) {
        target[i] = kf_target(rows, order[i]);
        kf_rows_gather(rows, order[i], 1, cells + i * rows->features);
        read_slowly(old, scored, order[i], levels, &row);
        kf_loss_predict(loss, row.scores, predicted + i * loss->outputs);
        if (!classes)
            predicted[i] = kf_loss_residual(loss, predicted[i], target[i]);
        else if (target[i] >= (double)classes)
            continue;
        weight += kf_weight(rows, order[i]);
        double share = kf_weight(rows, order[i]) / weight;
        add_loss(loss, row.scores, target[i], share, &assessment->loss.mean);
        kf_head_read_scored(old->head, scored, order[i], &row);
        add_loss(loss, row.scores, target[i], share, &assessment->corrected_loss);
        assessment->loss.rows++;
    }
    double chance = 3 / sqrt((double)assessment->loss.rows + 1);
    bool surprising = !kf_is_usual(old, assessment->loss.mean, kf_constants.surprise + chance);
    assessment->evidence = (kf_evidence){kf_least(count, MOST_NEIGHBOURS),
                                         classes,
                                         cells,
                                         target,
                                         predicted,
                                         surprising,
                                         input->former_range};
    return KF_OK;
}
