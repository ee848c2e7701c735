/* The head in a model's file. docs/format.md specifies it. */
#ifndef KF_HEAD_FILE_H
#define KF_HEAD_FILE_H

#include "head/head.h"

/* `slim` leaves out what only learning needs. */
void kf_head_save(const kf_head *head, bool slim, kf_writer *out);

/* These read into a head that has learned nothing. Check the reader and its arena afterwards. */
void kf_head_load(kf_reader *in, kf_head *head);

/* Format 2 has two parts that become the head: the effects of rare categories, and later in the
 * file the fast layer. */
void kf_head_load_effects(kf_reader *in, kf_head *head);
void kf_head_load_fast_layer(kf_reader *in, const kf_shape *shape, kf_head *head);

#endif
