/* Features of two columns: the time between two dates, and what is known of the rows that share two
 * categories. The latter are their count, and their mean target, shrunk towards that of all rows.
 */
#ifndef KF_SCHEMA_PAIRS_H
#define KF_SCHEMA_PAIRS_H

#include "base/sizes.h"
#include "schema/reading.h"

/* Replaces a first `schema` by one with the time between each two of its first dates. */
kf_status kf_add_gaps(kf_arena *arena, kf_error *error, const kf_schema **schema);

/* Replaces `schema` by one that has `count` further pairs, and whose pairs have learned `rows`.
 * Each row then has inputs that its own target had no part in, which lie in `scratch`. */
kf_status kf_learn_pairs(const kf_column_pair *more, size_t count, uint64_t seed, kf_arena *arena,
                         kf_arena *scratch, kf_job *job, const kf_schema **schema, kf_rows *rows);

bool kf_schema_has_pairs(const kf_schema *schema);

/* A cell's part of the key of a pair, and the key. */
static inline uint64_t kf_pair_code(double cell) {
    return isnan(cell) ? 0 : (uint64_t)(cell + 2);
}

enum { KF_PAIR_BITS = 21 };

static inline uint64_t kf_pair_key(double first, double second) {
    return kf_pair_code(first) << KF_PAIR_BITS | kf_pair_code(second);
}

/* A value has one rate, and so has each class but the first, up to `most`. */
static inline size_t kf_rate_count(size_t classes, size_t most) {
    return kf_least(kf_most(classes, 2) - 1, most);
}

/* What a target adds to the sum for one of the rates. */
static inline double kf_rate_of(double target, size_t classes, size_t rate) {
    return classes ? target == (double)(rate + 1) : target;
}

/* The pair that a derived feature reads, and that feature's value for one of its items or NULL. */
const kf_pair *kf_pair_of(const kf_schema *schema, const kf_derived *derived);
double kf_pair_input(const kf_pair *pair, const kf_item *item, size_t index);

/* A pair of one row would give that row's target away. */
enum { KF_FEWEST_IN_A_PAIR = 2 };

/* ---- For the other files of this folder ----------------------------------------------------- */

/* These two fill in all derived features but scores, and leave those of entities missing. */
kf_status kf_derive_columns(const kf_schema *schema, const kf_rows *rows, kf_values *feature,
                            kf_arena *arena, kf_job *job);
void kf_derive_cells(const kf_schema *schema, double *features);

/* `column` and `map` say where the part lies. The map of the first part has no categories. Check
 * the arena, and then the reader too, after these two. */
void kf_absorb_pairs(kf_schema *schema, const kf_schema *part, const uint32_t *column,
                     kf_shape_map map, kf_arena *arena);
void kf_load_pairs(kf_reader *in, kf_schema *schema, kf_arena *arena);

void kf_save_pairs(const kf_schema *schema, bool slim, kf_writer *out);

#endif
