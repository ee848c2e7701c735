/* The setting `class_weight`. */
#ifndef KF_MODEL_CLASS_WEIGHT_H
#define KF_MODEL_CLASS_WEIGHT_H

#include "model/model.h"

/* Multiplies the weights of `rows` as the setting `class_weight` says. */
kf_status kf_weigh_classes(const kf_model *model, kf_arena *scratch, kf_notices *notices,
                           kf_error *error, kf_rows *rows);

#endif
