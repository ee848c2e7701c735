/* A model's series, in the user's words. */
#ifndef KF_MODEL_SERIES_H
#define KF_MODEL_SERIES_H

#include "history/panel.h"
#include "model/model.h"

/* What history adds to a prediction is explained under these heads. */
enum { KF_RECENT_LEVEL, KF_SEASON, KF_TREND, KF_TOPICS };

const char *kf_topic_name(size_t topic);

/* Says that a first table was taken as series. */
void kf_announce_series(const kf_model *model, kf_notices *notices);

/* Adds "series" to an open object: null for a model without. */
void kf_describe_series(const kf_model *model, kf_json *json);

#endif
