/* A few targets or weights that lie so far beyond all others that they must be mistakes.
 *
 * The evidence is a gap. In a heavy tail the largest values grow by small factors, so none is
 * taken for a mistake, however far it lies from the mean. Nor are large targets that keep to one
 * category, such as those of a large customer. */
#ifndef KF_GUARDS_OUTLIERS_H
#define KF_GUARDS_OUTLIERS_H

#include "guards/profile.h"

typedef struct {
    size_t entry; /* the row of the table */
    double value;
    bool is_weight;
} kf_outlier;

typedef struct {
    size_t count;
    kf_outlier *outlier;
} kf_outliers;

enum { KF_MOST_SUSPECTS = 32 };

/* The categories whose latest rows were all left out, oldest first. It starts as {0}. */
typedef struct {
    size_t count;
    struct kf_suspect {
        uint64_t label; /* a hash of the column and the label */
        uint32_t rows;
    } suspect[KF_MOST_SUSPECTS];
} kf_suspects;

/* Takes the rows with such a target out of `rows`, caps such weights, and brings `suspects` up to
 * date. `past` is NULL for a first table. */
kf_status kf_remove_outliers(const kf_schema *schema, const kf_table *table, const kf_profile *past,
                             kf_rows *rows, kf_suspects *suspects, kf_arena *arena, kf_error *error,
                             kf_outliers *found);

/* The value of a profile's `recent_outliers` after a batch. */
double kf_recent_outliers(double before, size_t found, size_t rows);

void kf_suspects_save(const kf_suspects *suspects, kf_writer *out);
kf_suspects kf_suspects_load(kf_reader *in);

#endif
