/* The change from one model to another, as a predictor of its own. */
#ifndef KF_EXPLAIN_CHANGE_H
#define KF_EXPLAIN_CHANGE_H

#include "model/model.h"

typedef struct {
    kf_predictor predictor;    /* of the later model's outputs less the earlier's */
    kf_rows rows;              /* with the features of both */
    const uint32_t *column_of; /* each of those, among the later model's columns */
} kf_change;

/* A class that `earlier` lacks has probability 0 there. The result lives in `arena`, and borrows
 * from both models and the table. */
kf_status kf_change_between(const kf_model *earlier, const kf_model *model, const kf_table *table,
                            kf_arena *arena, kf_notices *notices, kf_job *job, kf_change *change);

#endif
