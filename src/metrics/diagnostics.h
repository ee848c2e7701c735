/* What plots need to show where a model errs, in constant memory: a confusion matrix and
 * calibration bins, or a sample of predicted against actual values. */
#ifndef KF_METRICS_DIAGNOSTICS_H
#define KF_METRICS_DIAGNOSTICS_H

#include "base/json.h"
#include "metrics/threshold.h"

typedef struct kf_diagnostics kf_diagnostics;

/* `classes` is 0 for regression. It lives in `arena`: check that before use. */
kf_diagnostics *kf_diagnostics_new(size_t classes, kf_decision decision, kf_arena *arena);

/* A target class below 0 is one that the model has never seen. */
void kf_diagnostics_add(kf_diagnostics *diagnostics, const double *prediction, double target,
                        double weight);

/* Adds its keys to an open object. */
void kf_diagnostics_write(const kf_diagnostics *diagnostics, kf_json *json);

#endif
