/* The vector kernels. Each is written once, compiled for every instruction set, and has a plain
 * twin that is its specification. */
#ifndef KF_KERNELS_KERNELS_H
#define KF_KERNELS_KERNELS_H

#include "base/error.h"
#include "kernels/batch.h"
#include "kernels/online.h"

/* The floats in the widest vector. A length called `width` is a multiple of this. */
enum { KF_LANES = 16 };

static inline size_t kf_padded(size_t count) {
    return (count + KF_LANES - 1) / KF_LANES * KF_LANES;
}

typedef struct {
    const char *name;
    const kf_batch_kernels *batch;   /* many rows at a time */
    const kf_online_kernels *online; /* one row at a time */
} kf_kernels;

/* The best set that this processor runs, or the one that KEEPFIT_KERNELS names. It is an error to
 * name one that is unknown or that the processor lacks. */
kf_status kf_kernels_choose(const kf_kernels **kernels, kf_error *error);

/* The sets that this processor runs, from plain at index 0 to the best; NULL past the last. */
const kf_kernels *kf_kernels_at(size_t index);

#endif
