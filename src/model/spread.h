/* A regression's intervals and quantiles. */
#ifndef KF_MODEL_SPREAD_H
#define KF_MODEL_SPREAD_H

#include "model/model.h"

/* Copies the caller's struct, and checks that the model can give what it asks for. */
kf_status kf_read_spread(const kf_model *model, const kf_spread *given, kf_error *error,
                         kf_spread *spread);

static inline size_t kf_spread_width(const kf_spread *spread) {
    return 1 + 2 * spread->level_count + spread->quantile_count;
}

/* Writes so many numbers for each of the answers that `model` gave. */
kf_status kf_spread_answers(const kf_model *model, const kf_answers *answers,
                            const kf_spread *spread, kf_job *job, double *out);

/* The same for one interval. */
static inline kf_status kf_bracket(const kf_model *model, const kf_answers *answers, double level,
                                   kf_job *job, double *out) {
    return kf_spread_answers(model, answers, &(kf_spread){.levels = &level, .level_count = 1}, job,
                             out);
}

#endif
