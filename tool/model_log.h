/* What a model has been through, as the entries of its log. */
#ifndef KEEPFIT_TOOL_MODEL_LOG_H
#define KEEPFIT_TOOL_MODEL_LOG_H

#include <jansson.h>

/* The last `most` entries, oldest first. Without a log, the updates in the history of `description`
 * stand in, and have no time. The caller releases the list. */
json_t *read_model_log(const char *model_path, const json_t *description, size_t most);

#endif
