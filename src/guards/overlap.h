/* Whether a batch repeats rows of the one before, told from a bottom-k sketch of their hashes. */
#ifndef KF_GUARDS_OVERLAP_H
#define KF_GUARDS_OVERLAP_H

#include "base/bytes.h"

enum { KF_SKETCH_SIZE = 32 };

/* Starts as {0}. */
typedef struct {
    size_t count;
    uint32_t hash[KF_SKETCH_SIZE]; /* rising */
} kf_sketch;

/* It is empty if `hashes` is NULL, or if rows repeat within the batch: then they may by chance. */
kf_sketch kf_sketch_of(const uint64_t *hashes, size_t rows);

/* The share of the sketch's rows that are among these. */
double kf_share_repeated(const kf_sketch *sketch, const uint64_t *hashes, size_t rows);

void kf_sketch_save(const kf_sketch *sketch, kf_writer *out);
kf_sketch kf_sketch_load(kf_reader *in);

#endif
