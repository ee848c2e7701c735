/* One update in progress, as its steps, its checks and its report see it. */
#ifndef KF_MODEL_UPDATING_H
#define KF_MODEL_UPDATING_H

#include "guards/signal.h"
#include "model/screening.h"

typedef struct {
    const kf_model *old;
    const kf_table *batch; /* or NULL */
    kf_update_options options;
    kf_job *job;
    bool runs_checks, wants_report;
    kf_notices *notices; /* NULL if nobody listens */
    kf_arena scratch;

    kf_model *model; /* the new one, with no state until the batch is learned */
    kf_rows rows, check_rows;
    kf_profile batch_profile;
    kf_screening screening;
    kf_answers old_answers;
    kf_answers table_answers; /* the same, without the history of any series */
    kf_answers judged;        /* the same, but as predicted when each row first came */
    kf_rows retracted;        /* the corrected rows, with their former labels */
    kf_association old_association;
    kf_outcome outcome;

    const char *action;
    const char *failed_check; /* or NULL */
    kf_error refusal;
    bool contradicts_columns, contradicts_target; /* whether or not the update is forced */
    bool disputes_change;                         /* one that is on probation */
    bool *drifted;                                /* for each column and then the target, or NULL */
    kf_figures before, after, check_before, check_after;
    kf_scores flags; /* of the batch, at the old model's threshold if it has one */
    double coverage; /* of the batch by the old 90% intervals, or NaN */
} kf_updating;

/* Of answers that `model` gave. Check the scratch afterwards. */
kf_figures kf_figures_of(kf_updating *update, const kf_model *model, const kf_answers *answers);

/* As the new model reads them, if there are any. */
kf_status kf_read_check_rows(kf_updating *update);

#endif
