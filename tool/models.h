/* What the commands that make or use a model share. Any error ends the program. */
#ifndef KEEPFIT_TOOL_MODELS_H
#define KEEPFIT_TOOL_MODELS_H

#include "data.h"

/* The settings file, overridden by the options. Call it before reading data, so that a mistyped
 * setting is found at once. The caller frees them. */
kf_settings *settings_from(const arguments *args);

/* For a model that starts from `source`: the ways to read numbers, dates and missing values, which
 * it will remember, and the target that the format implies. It insists on a target. */
void settings_for_data(kf_settings *settings, const arguments *args, const data *source);

#define BATCH_BY_OPTION \
    { "batch-by", "COL", "rows with one value in this column form a batch" }
#define BATCHES_OPTION \
    { "batches", "N", "or: cut the rows, in their order, into N batches" }

/* Reads those two, of which exactly one must be given unless there is a --horizon. */
kf_replay replay_from(const arguments *args);

kf_model *load_model(const char *path);

/* The caller releases it. */
json_t *describe_model(const kf_model *model);

/* How many rows to predict at once. With entities that is all, since earlier rows count. */
size_t rows_at_once(const json_t *description, size_t otherwise);

/* Once this returns, nothing that is merely printed can fail the command. */
void save_model(const kf_model *model, const char *path);

#endif
