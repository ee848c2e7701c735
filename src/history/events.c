#include "history/events.h"

#include "base/number.h"
#include "base/sizes.h"
#include "history/tally.h"
#include "schema/pairs.h"
#include "settings/table.h"

static const double DAY = 86400;

/* ---- Starting ------------------------------------------------------------------------------- */

static kf_status find_time(const kf_schema *schema, const kf_settings *settings, kf_error *error,
                           size_t *column) {
    *column = settings->time ? kf_schema_find_column(schema, settings->time) : KF_NOT_FOUND;
    size_t dates = 0;
    for (size_t j = 0; !settings->time && j < kf_schema_columns(schema); j++)
        if (kf_schema_column_kind(schema, j) == KF_COLUMN_DATE)
            *column = dates++ ? KF_NOT_FOUND : j;
    kf_column_kind kind =
        *column == KF_NOT_FOUND ? KF_COLUMN_EMPTY : kf_schema_column_kind(schema, *column);
    if (kind == KF_COLUMN_DATE || kind == KF_COLUMN_NUMBER)
        return KF_OK;
    if (settings->time)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "time names \"%s\", which is no column of dates or numbers that the model "
                       "learns from",
                       settings->time);
    return kf_fail(error, KF_BAD_ARGUMENT,
                   "entity and label_delay need the setting time, to name the column that says "
                   "when each row happened");
}

static kf_status find_delay(const char *text, bool is_date, kf_error *error, double *delay) {
    static const char LETTERS[] = "smhdw";
    static const double SECONDS[] = {1, 60, 3600, DAY, 7 * DAY};
    *delay = 0;
    if (!text || strcmp(text, "0") == 0)
        return KF_OK;
    char number[32] = "";
    size_t length = strlen(text) - (is_date && *text);
    const char *letter = is_date && *text ? strchr(LETTERS, text[length]) : NULL;
    memcpy(number, text, length < sizeof number ? length : 0);
    if (kf_parse_double(number, delay) && *delay >= 0 && *delay < 1e100 && (letter || !is_date)) {
        *delay *= letter ? SECONDS[letter - LETTERS] : 1;
        return KF_OK;
    }
    return kf_fail(error, KF_BAD_ARGUMENT, "label_delay must be %s, not \"%s\"",
                   is_date ? "a number and one of s, m, h, d and w, such as 7d"
                           : "a plain number, since the time is one",
                   text);
}

static void plan_inputs(const kf_schema *schema, kf_events *events) {
    size_t classes = kf_schema_shape(schema)->classes;
    kf_entity_plan *plan = &events->plan;
    plan->rates = (int)kf_rate_count(classes, KF_MOST_RATES);
    for (size_t j = 0; j < kf_schema_columns(schema) && plan->numbers < KF_MOST_USUAL; j++)
        if (kf_schema_column_kind(schema, j) == KF_COLUMN_NUMBER &&
            kf_schema_first_feature(schema, j) != events->time)
            events->number[plan->numbers++] = (uint32_t)kf_schema_first_feature(schema, j);
}

static void start_maps(kf_events *events) {
    for (size_t e = 0; e < events->columns; e++)
        events->column[e].past =
            kf_map_new((size_t)kf_entity_floats(&events->plan), KF_MOST_ENTITIES);
    events->recent = kf_map_new(KF_FIRST_INPUT + kf_event_inputs(events), KF_MOST_WAITING);
}

static kf_status add_entities(const kf_settings *settings, kf_events *events, kf_arena *arena,
                              kf_error *error, const kf_schema **schema) {
    size_t each = (size_t)kf_entity_input_count(&events->plan), count = 0;
    kf_derived *inputs = KF_NEW(arena, kf_derived, KF_MOST_ENTITY_COLUMNS * each);
    KF_TRY(kf_arena_check(arena, error));
    for (uint32_t j = 0; j < kf_schema_columns(*schema); j++) {
        if (!kf_schema_names(*schema, &settings->entity, j))
            continue;
        if (events->columns == KF_MOST_ENTITY_COLUMNS)
            return kf_fail(error, KF_BAD_ARGUMENT, "entity may name at most %d columns",
                           KF_MOST_ENTITY_COLUMNS);
        events->column[events->columns++] =
            (kf_entity_column){j, (uint32_t)(kf_schema_shape(*schema)->features + count)};
        for (uint32_t i = 0; i < each; i++)
            inputs[count++] = (kf_derived){0, j, KF_ENTITY_INPUT, i};
    }
    return kf_schema_with_derived(inputs, count, arena, error, schema);
}

kf_status kf_events_start(const kf_settings *settings, kf_arena *arena, kf_error *error,
                          const kf_schema **schema, kf_events **events) {
    *events = NULL;
    if (!kf_has_events(settings))
        return KF_OK;
    if ((settings->series.count > 0 && !kf_series_are_off(settings)) ||
        settings->horizon != KF_AUTO)
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "series and horizon are for one row at each date, and entity and "
                       "label_delay for events at any time: a model has one kind or the other");
    size_t column;
    KF_TRY(find_time(*schema, settings, error, &column));
    bool is_date = kf_schema_column_kind(*schema, column) == KF_COLUMN_DATE;
    kf_events made = {(uint32_t)kf_schema_first_feature(*schema, column), is_date ? DAY : 0};
    KF_TRY(find_delay(settings->label_delay, is_date, error, &made.delay));
    plan_inputs(*schema, &made);
    KF_TRY(add_entities(settings, &made, arena, error, schema));
    start_maps(&made);
    *events = kf_copy(arena, &made, 1, sizeof made);
    return kf_arena_check(arena, error);
}

kf_events *kf_events_copy(const kf_events *old, kf_arena *arena) {
    kf_events copy = *old;
    for (size_t e = 0; e < copy.columns; e++)
        copy.column[e].past = kf_map_copy(&old->column[e].past, arena);
    copy.recent = kf_map_copy(&old->recent, arena);
    return arena->failed ? NULL : kf_copy(arena, &copy, 1, sizeof copy);
}

void kf_events_direct(const kf_events *events, int8_t *directions) {
    size_t inputs = (size_t)kf_entity_input_count(&events->plan);
    size_t compared = (size_t)events->plan.numbers * KF_NUMBER_SPANS;
    for (size_t e = 0; e < events->columns; e++)
        for (size_t i = 0; i < compared; i++)
            directions[events->column[e].first_feature + inputs - compared + i] =
                directions[events->number[i / KF_NUMBER_SPANS]];
}

/* ---- Merging -------------------------------------------------------------------------------- */

static bool are_alike(const kf_events *ours, const kf_events *theirs, const kf_shape_map *map,
                      size_t classes) {
    if (!ours || !theirs)
        return ours == theirs;
    bool alike = map->feature[theirs->time] == ours->time && ours->delay == theirs->delay &&
                 ours->columns == theirs->columns && ours->plan.rates == theirs->plan.rates &&
                 ours->plan.numbers == theirs->plan.numbers;
    for (size_t e = 0; alike && e < ours->columns; e++)
        alike = map->feature[theirs->column[e].first_feature] == ours->column[e].first_feature;
    for (int n = 0; alike && ours->columns > 0 && n < ours->plan.numbers; n++)
        alike = map->feature[theirs->number[n]] == ours->number[n];
    for (size_t k = 0; ours->columns > 0 && k < kf_least(classes, (size_t)ours->plan.rates + 1);
         k++)
        alike &= map->class[k] == k;
    return alike;
}

static void absorb_past(kf_events *ours, kf_map *past, const kf_map *other, double shift,
                        kf_arena *arena) {
    for (size_t place = 0; place < other->count; place++) {
        const kf_item *theirs = kf_map_item(other, place);
        float tally[KF_MOST_ENTITY_FLOATS];
        memcpy(tally, theirs->value, other->values * sizeof *tally);
        for (int span = 0; span < KF_SPANS; span++)
            tally[KF_RATES_AT + span] += (float)shift * tally[KF_LABELS_AT + span];
        bool is_new = !kf_map_find(past, theirs->key);
        kf_item *item = kf_map_edit(past, theirs->key, arena);
        if (!item)
            return;
        item->rank = is_new ? theirs->rank : item->rank;
        kf_tally_add(&ours->plan, item->value, tally, (theirs->rank - item->rank) / ours->unit);
        item->rank = fmax(item->rank, theirs->rank);
    }
}

static void absorb(kf_events *ours, const kf_events *theirs, kf_arena *arena) {
    double shift = fmax(-1e25, fmin(theirs->centre - ours->centre, 1e25));
    for (size_t e = 0; e < ours->columns; e++)
        absorb_past(ours, &ours->column[e].past, &theirs->column[e].past, shift, arena);
    for (size_t place = 0; place < theirs->recent.count; place++) {
        const kf_item *row = kf_map_item(&theirs->recent, place);
        kf_item *item = kf_map_edit(&ours->recent, row->key, arena);
        if (item)
            memcpy(item, row, sizeof *row + ours->recent.values * sizeof(float));
    }
    ours->labels += theirs->labels;
    for (int k = 0; ours->labels > 0 && k < ours->plan.rates; k++)
        ours->plan.prior[k] +=
            (theirs->plan.prior[k] + shift - ours->plan.prior[k]) * theirs->labels / ours->labels;
    ours->observed = fmax(ours->observed, theirs->observed);
    ours->waiting += theirs->waiting;
    ours->earliest = fmin(ours->earliest, theirs->earliest);
    if (kf_final_until(theirs) > kf_final_until(ours) ||
        theirs->latest[0].time > ours->latest[0].time) {
        ours->witnesses = theirs->witnesses;
        memcpy(ours->latest, theirs->latest, sizeof ours->latest);
    }
}

kf_status kf_events_merge(const kf_events *const *parts, const kf_shape_map *maps,
                          const size_t *classes, size_t count, kf_arena *arena, kf_error *error,
                          kf_events **merged) {
    for (size_t p = 1; p < count; p++)
        if (!are_alike(parts[0], parts[p], &maps[p], classes[p]))
            return kf_fail(error, KF_UNSUPPORTED,
                           "models 1 and %zu cannot be merged: they differ in entity, time or "
                           "label_delay, or their entities follow other numbers or classes",
                           p + 1);
    *merged = parts[0] ? kf_events_copy(parts[0], arena) : NULL;
    for (size_t p = 1; *merged && p < count; p++)
        absorb(*merged, parts[p], arena);
    return kf_arena_check(arena, error);
}

/* ---- Reports and files ---------------------------------------------------------------------- */

void kf_events_describe(const kf_events *events, const kf_schema *schema, kf_json *json) {
    if (!events) {
        kf_json_raw(json, "events", "null");
        return;
    }
    kf_json_object(json, "events");
    kf_json_text(json, "time",
                 kf_schema_column_name(schema, kf_schema_column_of(schema, events->time)));
    kf_json_array(json, "entities");
    for (size_t e = 0; e < events->columns; e++) {
        kf_json_object(json, NULL);
        kf_json_text(json, "name", kf_schema_column_name(schema, events->column[e].column));
        kf_json_number(json, "count", (double)events->column[e].past.count);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
    kf_json_number(json, "waiting_rows", fmin(events->waiting, (double)events->recent.count));
    kf_json_end_object(json);
}

static void save_intake(const kf_events *events, kf_writer *out) {
    kf_write_f64(out, events->labels);
    kf_write_f64(out, events->centre);
    kf_write_f64(out, events->earliest);
    kf_write_u8(out, (uint8_t)events->witnesses);
    for (size_t i = 0; i < events->witnesses; i++) {
        kf_write_f64(out, events->latest[i].time);
        kf_write_u64(out, events->latest[i].row);
    }
    kf_write_f64(out, events->observed);
    kf_write_f64(out, events->waiting);
    kf_write_u32(out, (uint32_t)events->prune_at);
    kf_map_save(&events->recent, -INFINITY, out);
}

void kf_events_save(const kf_events *events, bool slim, kf_writer *out) {
    if (!events)
        return;
    kf_write_u32(out, events->time);
    kf_write_f64(out, events->unit);
    kf_write_f64(out, events->delay);
    kf_write_u8(out, (uint8_t)events->plan.rates);
    for (int k = 0; k < events->plan.rates; k++)
        kf_write_f64(out, events->plan.prior[k]);
    kf_write_u8(out, (uint8_t)events->plan.numbers);
    kf_write(out, events->number, (size_t)events->plan.numbers * sizeof *events->number);
    kf_write_u8(out, (uint8_t)events->columns);
    for (size_t e = 0; e < events->columns; e++)
        kf_write_u32(out, events->column[e].first_feature);
    for (size_t e = 0; e < events->columns; e++)
        kf_map_save(&events->column[e].past, -INFINITY, out);
    save_intake(slim ? &(kf_events){0} : events, out);
}

static uint8_t load_count(kf_reader *in, size_t most) {
    uint8_t count = kf_read_u8(in);
    return kf_expect(in, count <= most) ? count : 0;
}

static uint32_t load_feature(kf_reader *in, const kf_schema *schema) {
    uint32_t feature = kf_read_u32(in);
    return kf_expect(in, feature < kf_schema_shape(schema)->features) ? feature : 0;
}

static void load_column(kf_reader *in, const kf_schema *schema, const kf_entity_plan *plan,
                        kf_entity_column *column) {
    column->first_feature = load_feature(in, schema);
    column->column = (uint32_t)kf_schema_column_of(schema, column->first_feature);
    for (size_t i = 0; i < (size_t)kf_entity_input_count(plan); i++) {
        const kf_derived *input = kf_schema_derived(schema, column->first_feature + i);
        kf_expect(in, input && input->source == KF_ENTITY_INPUT);
    }
}

static void load_intake(kf_reader *in, kf_events *events, kf_arena *arena) {
    events->labels = kf_read_f64(in);
    events->centre = kf_read_f64(in);
    events->earliest = kf_read_f64(in);
    events->witnesses = load_count(in, KF_WITNESSES);
    for (size_t i = 0; i < events->witnesses; i++) {
        events->latest[i].time = kf_read_f64(in);
        events->latest[i].row = kf_read_u64(in);
    }
    events->observed = kf_read_f64(in);
    events->waiting = kf_read_f64(in);
    events->prune_at = kf_read_u32(in);
    kf_map_load(in, &events->recent, arena);
}

kf_events *kf_events_load(kf_reader *in, const kf_schema *schema, kf_arena *arena) {
    kf_events *events = in->left ? KF_NEW(arena, kf_events, 1) : NULL;
    if (!events)
        return NULL;
    events->time = load_feature(in, schema);
    events->unit = kf_read_f64(in);
    events->delay = kf_read_f64(in);
    kf_expect(in, events->unit > 0 && events->delay >= 0);
    events->plan.rates = load_count(in, KF_MOST_RATES);
    for (int k = 0; k < events->plan.rates; k++)
        events->plan.prior[k] = kf_read_f64(in);
    events->plan.numbers = load_count(in, KF_MOST_USUAL);
    for (int n = 0; n < events->plan.numbers; n++)
        events->number[n] = load_feature(in, schema);
    events->columns = load_count(in, KF_MOST_ENTITY_COLUMNS);
    for (size_t e = 0; e < events->columns; e++)
        load_column(in, schema, &events->plan, &events->column[e]);
    start_maps(events);
    for (size_t e = 0; e < events->columns; e++)
        kf_map_load(in, &events->column[e].past, arena);
    load_intake(in, events, arena);
    return events;
}
