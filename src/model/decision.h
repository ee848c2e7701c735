/* A model's threshold and positive class, from its settings. */
#ifndef KF_MODEL_DECISION_H
#define KF_MODEL_DECISION_H

#include "model/model.h"

bool kf_wants_threshold(const kf_settings *settings);

/* KF_BAD_ARGUMENT if the settings do not suit the model's classes. */
kf_status kf_check_decision(const kf_model *model, kf_error *error);

/* Adds `unlearned`, which may be NULL, to what the model knows of its odds, and settles its
 * decision.
 */
kf_status kf_settle_decision(kf_model *model, const kf_answers *unlearned, kf_notices *notices,
                             kf_error *error);

/* Adds "positive" and "threshold" to an open object, if there are two classes. */
void kf_decision_write(const kf_schema *schema, kf_decision decision, kf_json *json);

#endif
