/* Rows as events in time: what each entity did before, and labels that come late.
 *
 * A row is *observed* when it first comes, with or without a label. That moves its entities on, and
 * fixes its inputs. It is learned once it comes with a label that is old enough to be final, and
 * then has the inputs of its own time. docs/guides/rare-events.md has the rules. */
#ifndef KF_HISTORY_EVENTS_H
#define KF_HISTORY_EVENTS_H

#include "base/map.h"
#include "history/entity.h"
#include "schema/schema.h"

enum { KF_MOST_ENTITY_COLUMNS = 8, KF_MOST_ENTITIES = 1 << 21, KF_MOST_WAITING = 1 << 20 };

/* So many rows must reach a time for it to be the present, or lie near it. */
enum { KF_WITNESSES = 5 };

typedef struct {
    uint32_t column, first_feature;
    kf_map past; /* by the hash of the name, and ranked by the time of the last row */
} kf_entity_column;

/* What is kept of a row that was observed. Its inputs follow. */
enum { KF_PREDICTED, KF_FIRST_INPUT };

typedef struct {
    uint32_t time;      /* the feature */
    double unit, delay; /* a day and `label_delay`, in the time's own units */

    kf_entity_plan plan;
    uint32_t number[KF_MOST_USUAL]; /* their features */
    double labels, centre;          /* how many are known, and the first if they are values */
    size_t columns;
    kf_entity_column column[KF_MOST_ENTITY_COLUMNS];

    double earliest;
    size_t witnesses;
    struct {
        double time;
        uint64_t row;
    } latest[KF_WITNESSES]; /* by falling time */

    /* By the row's key. A waiting row ranks above all that were learned, and is older the lower. */
    kf_map recent;
    double observed, waiting;
    size_t prune_at;
} kf_events;

static inline size_t kf_event_inputs(const kf_events *events) {
    return events->columns * (size_t)kf_entity_input_count(&events->plan);
}

/* Replaces a first `schema` by one that has features for the entities' inputs. `events` is NULL if
 * the settings ask for none. */
kf_status kf_events_start(const kf_settings *settings, kf_arena *arena, kf_error *error,
                          const kf_schema **schema, kf_events **events);

/* NULL if the arena fails. */
kf_events *kf_events_copy(const kf_events *old, kf_arena *arena);

/* The latest time of a row whose label is final. */
double kf_final_until(const kf_events *events);

/* Gives rows that were read from `table` their inputs. Its earlier rows count, but not their
 * labels. */
kf_status kf_events_read(const kf_events *events, const kf_schema *schema, const kf_table *table,
                         kf_arena *arena, kf_notices *notices, kf_job *job, kf_rows *rows);

/* The same for one row, given as for kf_predict_row. It allocates nothing. */
void kf_events_read_row(const kf_events *events, const kf_schema *schema, const double *numbers,
                        const char *const *texts, size_t cells, double *features);

/* Gives each input that compares a number with its usual value the direction of that number. */
void kf_events_direct(const kf_events *events, int8_t *directions);

/* Joins those of models that are being merged. */
kf_status kf_events_merge(const kf_events *const *parts, const kf_shape_map *maps,
                          const size_t *classes, size_t count, kf_arena *arena, kf_error *error,
                          kf_events **merged);

void kf_events_describe(const kf_events *events, const kf_schema *schema, kf_json *json);

/* `events` may be NULL. Check the reader and the arena after loading. */
void kf_events_save(const kf_events *events, bool slim, kf_writer *out);
kf_events *kf_events_load(kf_reader *in, const kf_schema *schema, kf_arena *arena);

#endif
