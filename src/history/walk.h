/* Going through the rows of a table in the order of their times. */
#ifndef KF_HISTORY_WALK_H
#define KF_HISTORY_WALK_H

#include "history/events.h"

typedef struct {
    kf_events *events;
    kf_arena *arena; /* that those grow in */
    kf_rows all;     /* every row of the table */
    kf_arena *scratch;
    const uint32_t *order;
    uint64_t *name; /* [rows][columns]: a hash of each entity's, or 0 */
    float *inputs;  /* [rows][inputs] */

    /* Rows from before what is known of their entity see only each other. */
    kf_map past_of_late[KF_MOST_ENTITY_COLUMNS];
    size_t late;
} kf_walk;

kf_status kf_walk_start(kf_events *events, kf_arena *arena, const kf_schema *schema,
                        const kf_table *table, const kf_rows *rows, kf_arena *scratch, kf_job *job,
                        kf_walk *walk);

static inline double kf_event_time(const kf_walk *walk, size_t row) {
    return kf_cell(&walk->all, row, walk->events->time);
}

static inline float *kf_event_inputs_at(const kf_walk *walk, size_t row) {
    return walk->inputs + row * kf_event_inputs(walk->events);
}

/* Finds a row's inputs. Then, if it `counts`, its entities move on. Check both arenas after these
 * three. */
void kf_walk_row(kf_walk *walk, size_t row, bool counts);

/* Adds a row's label to its entities, in place of a `former` one unless that is NaN. */
void kf_walk_label(kf_walk *walk, size_t row, double label, double former, bool classifies);

/* Makes the inputs features of `rows`. */
void kf_walk_finish(const kf_walk *walk, kf_rows *rows);

#endif
