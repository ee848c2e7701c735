/* The model as it was before a batch that overturned it.
 *
 * One batch cannot show whether a change will last. So the old model stays in the new one for a few
 * batches, and takes its place again if one of them bears it out. */
#ifndef KF_MODEL_FALLBACK_H
#define KF_MODEL_FALLBACK_H

#include "base/bytes.h"
#include "base/job.h"

/* Starts as {0}. */
typedef struct {
    size_t size;
    const void *bytes;  /* a model file that has no fallback or pending rows itself */
    uint64_t rows_left; /* to be learned before it is dropped */
} kf_fallback;

/* Gives `model` the fallback of `old` if that still serves after so many more rows. If it does not
 * and the rows have `overturned` the model, `old` itself becomes the fallback. */
kf_status kf_fallback_pass_on(const kf_model *old, size_t rows, bool overturned, kf_job *job,
                              kf_model *model);

/* The fallback of `model`, if it predicts `batch` clearly better than `model` does. Else NULL. */
kf_status kf_fallback_if_better(const kf_model *model, const kf_table *batch, kf_job *job,
                                kf_model **better);

void kf_fallback_save(kf_fallback fallback, kf_writer *out);

/* Check the reader and the arena afterwards. */
kf_fallback kf_fallback_load(kf_reader *in, kf_arena *arena);

#endif
