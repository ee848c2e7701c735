/* The model file. docs/format.md specifies it. */
#ifndef KF_MODEL_FORMAT_H
#define KF_MODEL_FORMAT_H

#include "store/container.h"

extern const kf_file_format kf_model_format;

/* kf_model_load, which also leaves the file's bytes in an empty writer for the caller to free.
 * Messages call the file `name`. */
kf_status kf_model_read(const char *path, const char *name, kf_writer *contents, kf_model **model,
                        kf_error *error);

/* kf_model_to_bytes. `slim` leaves out all that only updates and merges need. */
kf_status kf_model_encode(const kf_model *model, bool slim, void **bytes, size_t *size,
                          kf_error *error);

/* Spares the checksum, which costs more than a small update. */
kf_status kf_model_file_size(const kf_model *model, size_t *size, kf_error *error);

#endif
