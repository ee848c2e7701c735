#include "history/intake.h"

#include <string.h>

#include "base/random.h"
#include "base/sizes.h"

/* Without a delay, a first table is taken to have come in so many batches. Labels of the very last
 * rows tell far more than a model that is updated now and then will ever know. */
enum { FIRST_BATCHES = 32 };

/* With a key, so many learned rows keep their inputs, in case they are corrected. */
enum { CORRECTABLE_ROWS = 250000 };

enum { STRETCHES = 64 };

/* Added to the rank of a waiting row. */
static const double WAITS = 0x1p50;

/* In days. No row counts whose time lies farther ahead than this, and than all rows go back. */
static const double LEAST_LEAP = 30;

/* ---- The present ---------------------------------------------------------------------------- */

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    if (value != 0 && !isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t hash_cells(const kf_walk *walk, size_t row) {
    const kf_events *events = walk->events;
    uint64_t hash = bits_of(kf_event_time(walk, row));
    for (size_t e = 0; e < events->columns; e++)
        hash = kf_seed_for(hash, walk->name[row * events->columns + e]);
    for (int n = 0; n < events->plan.numbers; n++)
        hash = kf_seed_for(hash, bits_of(kf_cell(&walk->all, row, events->number[n])));
    return hash;
}

/* A row that is sent again is no further witness. */
static void meet(kf_events *events, double time, uint64_t id) {
    events->earliest = events->witnesses ? fmin(events->earliest, time) : time;
    for (size_t i = 0; i < events->witnesses; i++)
        if (events->latest[i].row == id)
            return;
    if (events->witnesses == KF_WITNESSES && time <= events->latest[KF_WITNESSES - 1].time)
        return;
    size_t at = kf_least(events->witnesses, KF_WITNESSES - 1);
    events->witnesses = at + 1;
    for (; at > 0 && events->latest[at - 1].time < time; at--)
        events->latest[at] = events->latest[at - 1];
    events->latest[at].time = time;
    events->latest[at].row = id;
}

/* Without a key, equal rows of one table are different events. Often they only share a date. */
static void meet_rows(const kf_intake *intake) {
    const kf_walk *walk = &intake->walk;
    kf_map copies = kf_map_new(0, SIZE_MAX);
    for (size_t row = 0; row < walk->all.count; row++) {
        uint64_t id = intake->id[row];
        kf_item *copy = intake->keyed[row] ? NULL : kf_map_edit(&copies, id, walk->scratch);
        if (!isnan(kf_event_time(walk, row)))
            meet(walk->events, kf_event_time(walk, row), copy ? id + (uint64_t)copy->rank++ : id);
    }
}

static double witnessed(const kf_events *events) {
    return events->witnesses ? events->latest[events->witnesses - 1].time : -INFINITY;
}

/* One wrong date must not make every label final. */
double kf_final_until(const kf_events *events) {
    if (events->delay == 0)
        return INFINITY;
    for (size_t i = 0; i < events->witnesses; i++)
        if (events->latest[i].time <= witnessed(events) + fmax(events->delay, events->unit))
            return events->latest[i].time - events->delay;
    return -INFINITY;
}

static bool is_wild(const kf_events *events, double time) {
    double span = witnessed(events) - events->earliest;
    return events->witnesses == KF_WITNESSES &&
           time - witnessed(events) > fmax(span, LEAST_LEAP * events->unit);
}

/* Where times are plain numbers, the first table counts as a month. */
static void find_unit(kf_events *events) {
    double span = events->witnesses ? events->latest[0].time / 2 - events->earliest / 2 : 0;
    if (events->unit == 0)
        events->unit = span > 1e-100 ? span / 15 : 1;
}

kf_status kf_intake_start(kf_events *events, kf_arena *arena, const kf_schema *schema,
                          const kf_table *table, const kf_key *keys, kf_arena *scratch, kf_job *job,
                          kf_rows *rows, kf_intake *intake) {
    *intake = (kf_intake){.classifies = kf_schema_shape(schema)->classes > 0,
                          .is_first = events->observed == 0};
    kf_walk *walk = &intake->walk;
    KF_TRY(kf_walk_start(events, arena, schema, table, rows, scratch, job, walk));
    size_t count = walk->all.count;
    bool *keyed = KF_NEW(scratch, bool, count);
    uint32_t *final = KF_NEW(scratch, uint32_t, rows->count);
    intake->keyed = keyed;
    intake->id = KF_NEW(scratch, uint64_t, count);
    intake->predicted = KF_NEW(scratch, double, count);
    KF_TRY(kf_arena_check(scratch, job->error));
    for (size_t row = 0; row < count; row++) {
        keyed[row] = keys && keys[row].exact;
        intake->id[row] = keyed[row] ? keys[row].exact : hash_cells(walk, row);
        intake->predicted[row] = NAN;
    }
    meet_rows(intake);
    find_unit(events);
    double until = kf_final_until(events);
    size_t finals = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (!(kf_cell(rows, i, events->time) > until))
            final[finals++] = (uint32_t)i;
    intake->early = rows->count - finals;
    if (intake->early > 0)
        *rows = kf_rows_pick(rows, final, finals, scratch);
    return kf_arena_check(scratch, job->error);
}

/* ---- Observing ------------------------------------------------------------------------------ */

typedef struct {
    kf_intake *intake;
    const bool *known;
    const double *former;
    bool *is_learned; /* of each row of the table */
    uint32_t *waiting;
    size_t released; /* so many rows of the order have had their labels added */
    kf_map claimed;  /* how many rows of the table have had each hash of cells */
} observing;

/* Without a key, equal rows may be different events. So they are numbered, a row without a label is
 * always a new one, and one with a label is the first that still waits. */
static void number_equal_rows(observing *work, size_t row) {
    kf_intake *intake = work->intake;
    const kf_map *recent = &intake->walk.events->recent;
    uint64_t cells = intake->id[row];
    bool has_label = !isnan(intake->walk.all.target[row]);
    if (recent->count == 0 && work->is_learned[row])
        return;
    kf_item *next = kf_map_edit(&work->claimed, cells, intake->walk.scratch);
    for (const kf_item *found; next;) {
        intake->id[row] = kf_seed_for(cells, (uint64_t)next->rank++);
        found = kf_map_find(recent, intake->id[row]);
        if (!found || (has_label && found->rank >= WAITS))
            return;
    }
}

static void keep_row(kf_intake *intake, size_t row, bool waits) {
    kf_events *events = intake->walk.events;
    kf_item *item = kf_map_edit(&events->recent, intake->id[row], intake->walk.arena);
    if (!item)
        return;
    item->rank = events->observed + (waits ? WAITS : 0);
    item->value[KF_PREDICTED] = NAN;
    memcpy(item->value + KF_FIRST_INPUT, kf_event_inputs_at(&intake->walk, row),
           kf_event_inputs(events) * sizeof(float));
    events->waiting += waits;
}

static void recall_row(observing *work, size_t row, const kf_item *found) {
    kf_intake *intake = work->intake;
    kf_events *events = intake->walk.events;
    float *inputs = kf_event_inputs_at(&intake->walk, row);
    for (size_t i = 0; i < kf_event_inputs(events); i++)
        inputs[i] = kf_as_input(found->value[KF_FIRST_INPUT + i]);
    intake->predicted[row] = kf_as_input(found->value[KF_PREDICTED]);
    if (!work->is_learned[row] || found->rank < WAITS)
        return;
    kf_item *item = kf_map_edit(&events->recent, found->key, intake->walk.arena);
    if (item)
        item->rank = intake->keyed[row] ? events->observed : -1;
    events->waiting = fmax(events->waiting - 1, 0);
}

static void take_row(observing *work, size_t row) {
    kf_intake *intake = work->intake;
    kf_events *events = intake->walk.events;
    bool is_known = work->known && work->known[row];
    if (is_known && !work->is_learned[row])
        return;
    if (!intake->keyed[row])
        number_equal_rows(work, row);
    const kf_item *found = kf_map_find(&events->recent, intake->id[row]);
    if (found) {
        recall_row(work, row, found);
        return;
    }
    kf_walk_row(&intake->walk, row,
                !is_known && !is_wild(events, kf_event_time(&intake->walk, row)));
    events->observed++;
    intake->observed++;
    if (!work->is_learned[row])
        work->waiting[intake->waiting.count++] = (uint32_t)row;
    if (!work->is_learned[row] || (intake->keyed[row] && events->columns > 0))
        keep_row(intake, row, !work->is_learned[row]);
}

/* Adds the labels of the first rows of the order, as far as they were final at a time. */
static void release_labels(observing *work, size_t end, double time) {
    kf_walk *walk = &work->intake->walk;
    for (; work->released < end; work->released++) {
        size_t row = walk->order[work->released];
        if (kf_event_time(walk, row) + walk->events->delay > time)
            return;
        if (work->is_learned[row])
            kf_walk_label(walk, row, walk->all.target[row], work->former ? work->former[row] : NAN,
                          work->intake->classifies);
    }
}

/* A batch was predicted without any of its own labels. A first table never was. */
static kf_status walk_rows(observing *work, kf_job *job) {
    kf_walk *walk = &work->intake->walk;
    size_t count = walk->all.count, batch = kf_blocks(count, FIRST_BATCHES);
    for (size_t i = 0; i < count; i++) {
        KF_TRY(kf_poll_at_row(job, i));
        if (work->intake->is_first && (walk->events->delay > 0 || i % batch == 0))
            release_labels(work, i, kf_event_time(walk, walk->order[i]));
        take_row(work, walk->order[i]);
    }
    release_labels(work, count, INFINITY);
    return KF_OK;
}

static void prune(kf_events *events, kf_arena *arena) {
    if (events->recent.count <= events->prune_at)
        return;
    kf_map_prune(&events->recent, fmax(events->observed - CORRECTABLE_ROWS, 0), arena);
    events->prune_at = events->recent.count + events->recent.count / 4 + 1000;
}

kf_status kf_intake_observe(kf_intake *intake, const bool *known, const double *former, kf_job *job,
                            kf_rows *rows) {
    kf_walk *walk = &intake->walk;
    observing work = {intake,
                      known,
                      former,
                      KF_NEW(walk->scratch, bool, walk->all.count),
                      KF_NEW(walk->scratch, uint32_t, walk->all.count),
                      .claimed = kf_map_new(0, SIZE_MAX)};
    KF_TRY(kf_arena_check(walk->scratch, job->error));
    for (size_t i = 0; i < rows->count; i++)
        work.is_learned[kf_row_entry(rows, i)] = true;
    KF_TRY(walk_rows(&work, job));
    prune(walk->events, walk->arena);
    kf_walk_finish(walk, rows);
    intake->waiting =
        (kf_rows){intake->waiting.count, rows->features, rows->feature, .picked = work.waiting};
    KF_TRY(kf_arena_check(walk->scratch, job->error));
    return kf_arena_check(walk->arena, job->error);
}

void kf_intake_note(kf_intake *intake, const double *predictions, size_t outputs) {
    kf_map *recent = &intake->walk.events->recent;
    for (size_t i = 0; i < intake->waiting.count; i++) {
        uint64_t id = intake->id[kf_row_entry(&intake->waiting, i)];
        kf_item *item =
            kf_map_find(recent, id) ? kf_map_edit(recent, id, intake->walk.arena) : NULL;
        if (item)
            item->value[KF_PREDICTED] = kf_as_input(predictions[(i + 1) * outputs - 1]);
    }
}

const uint32_t *kf_intake_stretches(const kf_intake *intake, const kf_rows *rows) {
    const kf_walk *walk = &intake->walk;
    uint32_t *row_of = KF_NEW(walk->scratch, uint32_t, walk->all.count); /* from 1 */
    uint32_t *with = KF_NEW(walk->scratch, uint32_t, rows->count), first[STRETCHES] = {0};
    if (!row_of || !with)
        return NULL;
    for (uint32_t i = 0; i < rows->count; i++)
        row_of[kf_row_entry(rows, i)] = i + 1;
    for (size_t i = 0, place = 0; i < walk->all.count && place < rows->count; i++)
        if (row_of[walk->order[i]])
            with[row_of[walk->order[i]] - 1] = (uint32_t)(place++ * STRETCHES / rows->count);
    for (uint32_t i = 0; i < rows->count; i++) {
        first[with[i]] = first[with[i]] ? first[with[i]] : i + 1;
        with[i] = first[with[i]] - 1;
    }
    return with;
}
