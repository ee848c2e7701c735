/* One update in progress, as its steps, its checks and its report see it. */
#ifndef KF_MODEL_UPDATE_H
#define KF_MODEL_UPDATE_H

#include "guards/signal.h"
#include "model/screening.h"

typedef struct {
    const kf_model *given;
    const kf_model *old; /* the one that learns: that, or its fallback */
    kf_model *fallback;  /* or NULL */
    const kf_table *batch;
    kf_update_options options;
    kf_job *job;
    bool runs_checks;
    kf_notices *notices; /* NULL if no report is wanted */
    kf_arena scratch;

    kf_model *model; /* the new one, with no state until the batch is learned */
    kf_rows rows, check_rows;
    kf_profile batch_profile;
    kf_screening screening;
    kf_answers old_answers;
    kf_association old_association;
    kf_fit_input input;
    kf_outcome outcome;

    const char *action;
    const char *failed_check; /* or NULL */
    kf_error refusal;
    bool contradicts; /* the model, whether or not the update is forced */
    bool *drifted;    /* for each column and then the target, or NULL */
    kf_figures before, after, check_before, check_after;
    double coverage; /* of the batch by the old 90% intervals, or NaN */
} kf_updating;

/* Of answers that `model` gave. Check the scratch afterwards. */
kf_figures kf_figures_of(kf_updating *update, const kf_model *model, const kf_answers *answers);

/* The checks before and after learning. The first to fail fills `failed_check` and `refusal`, and
 * gives KF_REFUSED unless the update is forced. Those that change what is learned run even if
 * `runs_checks` is false. */
kf_status kf_check_batch(kf_updating *update);
kf_status kf_check_result(kf_updating *update);

/* `status` is KF_OK or KF_REFUSED. */
kf_status kf_update_report(const kf_updating *update, kf_status status, char **report);

#endif
