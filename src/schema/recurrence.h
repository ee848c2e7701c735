/* Whether a column that looked like an id names things that come again, such as stores.
 *
 * A sample of its first labels is kept as hashes, each beside a hash of its row. A label recurs if
 * it comes with another row, so a row that is merely sent again does not count. */
#ifndef KF_SCHEMA_RECURRENCE_H
#define KF_SCHEMA_RECURRENCE_H

#include "base/bytes.h"
#include "base/job.h"
#include "cells/cell.h"

enum { KF_SAMPLED_LABELS = 32 };

/* Starts as {0}. */
typedef struct {
    size_t count;
    struct {
        uint32_t label, row;
        bool recurred;
    } sample[KF_SAMPLED_LABELS];
} kf_recurrence;

typedef struct {
    const kf_table *table;
    const kf_column *column;
    const kf_spelling *spelling;
} kf_label_source;

/* Takes the sample if there is none yet, and else looks for its labels. */
kf_status kf_recurrence_follow(kf_recurrence *recurrence, kf_label_source source, kf_job *job);

double kf_recurred_share(const kf_recurrence *recurrence);

void kf_recurrence_save(const kf_recurrence *recurrence, kf_writer *out);
kf_recurrence kf_recurrence_load(kf_reader *in);

#endif
