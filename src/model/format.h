/* The model file. docs/format.md specifies it. */
#ifndef KF_MODEL_FORMAT_H
#define KF_MODEL_FORMAT_H

#include "store/container.h"

extern const kf_file_format kf_model_format;

/* kf_model_load, which also leaves the file's bytes in an empty writer for the caller to free.
 * Messages call the file `name`. */
kf_status kf_model_read(const char *path, const char *name, kf_writer *contents, kf_model **model,
                        kf_error *error);

#endif
