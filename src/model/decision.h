/* A model's threshold and positive class, from its settings. */
#ifndef KF_MODEL_DECISION_H
#define KF_MODEL_DECISION_H

#include "model/model.h"

bool kf_wants_threshold(const kf_settings *settings);

/* Of two classes: the one that `positive` names, or else the second. */
size_t kf_named_positive(const kf_model *model);

bool kf_same_positive(const kf_settings *a, const kf_settings *b);

/* KF_BAD_ARGUMENT if the settings do not suit the model's classes. */
kf_status kf_check_decision(const kf_model *model, kf_error *error);

/* Adds `unlearned`, which may be NULL, to what the model knows of its odds, and settles its
 * decision.
 */
kf_status kf_settle_decision(kf_model *model, const kf_answers *unlearned, kf_notices *notices,
                             kf_error *error);

/* Adds "positive" and "threshold" to an open object, if there are two classes. */
void kf_decision_write(const kf_schema *schema, kf_decision decision, kf_json *json);

/* Adds only the second. */
void kf_threshold_write(const kf_schema *schema, kf_decision decision, kf_json *json);

#endif
