/* Learning a first table. */
#ifndef KF_MODEL_TRAIN_H
#define KF_MODEL_TRAIN_H

#include "model/model.h"

/* kf_train, without a report. `notices` may be NULL. A `throwaway` model, and any update of it,
 * will only be scored: it learns the same, but no time goes into checks, or into what they need. */
kf_status kf_model_train(const kf_table *table, const kf_settings *settings, bool throwaway,
                         kf_notices *notices, kf_job *job, kf_model **model);

#endif
