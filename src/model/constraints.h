/* The settings `increasing` and `decreasing`, as a direction for each feature. */
#ifndef KF_MODEL_CONSTRAINTS_H
#define KF_MODEL_CONSTRAINTS_H

#include "model/model.h"

bool kf_has_constraints(const kf_settings *settings);

/* Whether the settings ask for the same directions. */
bool kf_constrained_alike(const kf_settings *a, const kf_settings *b);

/* As kf_fit_input has them. KF_BAD_ARGUMENT if the settings do not suit the model. */
kf_status kf_find_directions(const kf_model *model, kf_arena *arena, kf_error *error,
                             const int8_t **directions);

#endif
