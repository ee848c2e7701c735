/* Learning a batch. Every way to teach a model that exists leads here. */
#ifndef KF_MODEL_UPDATE_H
#define KF_MODEL_UPDATE_H

#include "model/model.h"

/* What an update did, in the words of its report. */
typedef struct {
    const char *action;
    const char *failed_check; /* or NULL; a forced update names it too */
    char **log_entry;         /* if the caller sets it: for the report without any cell's value */
} kf_update_result;

/* kf_update. A forced update runs only the checks that bear on what is learned, unless `report` or
 * `result` asks for the others. Without a report, rows that are left out are told to the run. */
kf_status kf_model_update(const kf_model *model, const kf_table *batch,
                          const kf_update_options *options, kf_job *job, kf_model **updated,
                          char **report, kf_update_result *result);

#endif
