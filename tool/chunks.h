/* Training on a file of any length: the first chunk trains a model, and each other updates it. */
#ifndef KEEPFIT_TOOL_CHUNKS_H
#define KEEPFIT_TOOL_CHUNKS_H

#include <jansson.h>

#include "data.h"

/* Takes the model and the report of the first chunk, and leaves those of the whole file.
 * `valid` may be NULL. */
void learn_other_chunks(kf_model **model, json_t *report, data *source, size_t chunk_rows,
                        const kf_table *valid);

#endif
