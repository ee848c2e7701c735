#include "history/panel.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/sort.h"
#include "settings/table.h"

/* The bounds of the search for keys. */
enum { MOST_FOUND_KEYS = 3, MOST_CANDIDATES = 12, MOST_FULL_TRIES = 8, SAMPLE_ROWS = 1024 };

/* Series that nobody has named must be this long on average, and this share of their values must
 * follow another at the next step. */
enum { SHORTEST_MEAN_LENGTH = 4 };
static const double LEAST_REGULAR_SHARE = 0.5;

/* A few rows may share a step, as the hour does that comes twice when summer time ends. */
enum { ROWS_FOR_A_CLASH = 40 };

typedef struct {
    const kf_schema *schema;
    const kf_rows *rows;
    const kf_settings *settings;
    kf_job *job;
    kf_arena scratch;
    kf_panel panel; /* the one being tried */

    kf_rows sample;                      /* all rows of some pairs of neighbouring steps */
    uint32_t candidate[MOST_CANDIDATES]; /* features, the categories first */
    size_t candidates, categories, tries;

    kf_panel best;
    size_t fewest_clashes; /* of the best, or SIZE_MAX while there is none */
} search;

/* How rows fall into the series of a panel. */
typedef struct {
    size_t series, points;
    size_t clashes; /* rows at a step that their series has already */
    size_t linked;  /* points that follow another at the next step */
} census;

static census census_of(const kf_history *history, const kf_place *places, size_t rows) {
    census found = {history->series, history->start[history->series]};
    for (size_t row = 0; row < rows; row++)
        found.clashes += places[row].series != KF_NO_SERIES;
    found.clashes -= found.points;
    for (size_t series = 0; series < history->series; series++)
        for (size_t i = history->start[series] + 1; i < history->start[series + 1]; i++)
            found.linked += history->point[i].step == history->point[i - 1].step + 1;
    return found;
}

static kf_status group_rows(const search *work, const kf_rows *rows, kf_arena *arena,
                            kf_history *history, kf_place **places) {
    *places = KF_NEW(arena, kf_place, rows->count);
    KF_TRY(kf_arena_check(arena, work->job->error));
    return kf_history_add(&(kf_history){work->panel}, rows, arena, work->job, history, *places);
}

static kf_status take_census(const search *work, const kf_rows *rows, census *found) {
    kf_arena arena = {0};
    kf_history history;
    kf_place *places;
    kf_status status = group_rows(work, rows, &arena, &history, &places);
    if (status == KF_OK)
        *found = census_of(&history, places, rows->count);
    kf_arena_free(&arena);
    return status;
}

static bool identifies_rows(census found) {
    return found.clashes <= (found.points + found.clashes) / ROWS_FOR_A_CLASH;
}

/* ---- The time ------------------------------------------------------------------------------- */

/* `regular` is the share of the distinct times that follow another at the usual spacing. */
static kf_status find_calendar(search *work, size_t column, double *regular) {
    kf_arena arena = {0};
    size_t feature = kf_schema_first_feature(work->schema, column), count = 0;
    double *times = KF_NEW(&arena, double, work->rows->count);
    for (size_t row = 0; times && row < work->rows->count; row++) {
        double time = kf_cell(work->rows, row, feature);
        if (!isnan(time) && (count == 0 || time != times[count - 1]))
            times[count++] = time;
    }
    work->panel = (kf_panel){.time = (uint32_t)feature};
    bool is_date = kf_schema_column_kind(work->schema, column) == KF_COLUMN_DATE;
    *regular = times ? kf_calendar_find(times, count, is_date, &arena, &work->panel.calendar) : 0;
    kf_status status = kf_arena_check(&arena, work->job->error);
    kf_arena_free(&arena);
    work->panel.horizon = work->settings->horizon == KF_AUTO
                              ? kf_default_horizon(&work->panel.calendar)
                              : (size_t)work->settings->horizon;
    return status;
}

/* ---- Searching for the keys ----------------------------------------------------------------- */

static kf_status draw_sample(search *work) {
    uint32_t *chosen = KF_NEW(&work->scratch, uint32_t, work->rows->count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    int64_t stride = (int64_t)(2 * work->rows->count / SAMPLE_ROWS) + 2;
    size_t count = 0;
    for (uint32_t row = 0; row < work->rows->count; row++) {
        int32_t step;
        if (kf_step_of(&work->panel.calendar, kf_cell(work->rows, row, work->panel.time), &step) &&
            (step % stride == 0 || (step + 1) % stride == 0))
            chosen[count++] = row;
    }
    work->sample = kf_rows_pick(work->rows, chosen, count, &work->scratch);
    return kf_arena_check(&work->scratch, work->job->error);
}

/* Stores and products are often numbered. */
static bool may_be_numbered_key(const kf_rows *rows, size_t feature) {
    bool varies = false;
    for (size_t row = 0; row < rows->count; row++) {
        double value = kf_cell(rows, row, feature);
        if (!(value >= 0) || value != floor(value))
            return false;
        varies = varies || value != kf_cell(rows, 0, feature);
    }
    return varies;
}

static void list_candidates(search *work, kf_column_kind kind) {
    const kf_schema *schema = work->schema;
    for (size_t j = 0; j < kf_schema_columns(schema) && work->candidates < MOST_CANDIDATES; j++) {
        size_t feature = kf_schema_first_feature(schema, j);
        if (kf_schema_column_kind(schema, j) == kind && feature != work->panel.time &&
            (kind == KF_COLUMN_CATEGORY || may_be_numbered_key(&work->sample, feature)))
            work->candidate[work->candidates++] = (uint32_t)feature;
    }
}

/* Only half of the sample's points can follow another. */
static kf_status try_keys(search *work, unsigned chosen) {
    kf_panel *panel = &work->panel;
    panel->keys = 0;
    for (size_t k = 0; k < work->candidates; k++)
        if (chosen >> k & 1)
            panel->label[panel->keys++] = work->candidate[k];
    panel->labels = panel->keys;
    census found;
    KF_TRY(take_census(work, &work->sample, &found));
    if (!identifies_rows(found) ||
        (double)found.linked < LEAST_REGULAR_SHARE / 3 * (double)found.points)
        return KF_OK;
    work->tries++;
    KF_TRY(take_census(work, work->rows, &found));
    if (identifies_rows(found) && found.clashes < work->fewest_clashes &&
        found.points >= SHORTEST_MEAN_LENGTH * found.series &&
        (double)found.linked >= LEAST_REGULAR_SHARE * (double)(found.points - found.series)) {
        work->best = *panel;
        work->fewest_clashes = found.clashes;
    }
    return KF_OK;
}

/* Within days, clashes are to be expected. Otherwise they may be a series that a further key would
 * tell apart. */
static bool is_over(const search *work) {
    const kf_calendar *calendar = &work->best.calendar;
    bool has_hours =
        work->fewest_clashes < SIZE_MAX && calendar->is_date && calendar->period < 86400;
    return work->fewest_clashes == 0 || has_hours || work->tries >= MOST_FULL_TRIES;
}

/* It tries the fewest keys first, and categories alone before any numbers. */
static kf_status search_keys(search *work) {
    KF_TRY(draw_sample(work));
    work->candidates = work->tries = 0;
    list_candidates(work, KF_COLUMN_CATEGORY);
    work->categories = work->candidates;
    list_candidates(work, KF_COLUMN_NUMBER);
    const unsigned bounds[] = {0, 1U << work->categories, 1U << work->candidates};
    for (size_t round = 0; round < 2; round++)
        for (int keys = 0; keys <= MOST_FOUND_KEYS; keys++)
            for (unsigned chosen = bounds[round]; chosen < bounds[round + 1]; chosen++)
                if (__builtin_popcount(chosen) == keys && !is_over(work))
                    KF_TRY(try_keys(work, chosen));
    return KF_OK;
}

/* ---- Following the settings ----------------------------------------------------------------- */

static kf_status find_named(const search *work, const char *setting, const char *name,
                            kf_column_kind other_kind, size_t *column) {
    *column = kf_schema_find_column(work->schema, name);
    if (*column == KF_NOT_FOUND)
        return kf_fail(work->job->error, KF_BAD_ARGUMENT,
                       "%s names \"%s\", which is no column that the model learns from", setting,
                       name);
    kf_column_kind kind = kf_schema_column_kind(work->schema, *column);
    if (kind != KF_COLUMN_NUMBER && kind != other_kind)
        return kf_fail(work->job->error, KF_BAD_ARGUMENT,
                       "%s needs a column of the type %s or number, and \"%s\" has the type %s",
                       setting, kf_kind_name(other_kind), name, kf_kind_name(kind));
    return KF_OK;
}

static kf_status try_named_keys(search *work) {
    kf_text_list names = work->settings->series;
    if (names.count > KF_MOST_LABELS)
        return kf_fail(work->job->error, KF_BAD_ARGUMENT, "series may name at most %d columns",
                       KF_MOST_LABELS);
    work->panel.labels = work->panel.keys = names.count;
    for (size_t k = 0; k < names.count; k++) {
        size_t column;
        KF_TRY(find_named(work, "series", names.items[k], KF_COLUMN_CATEGORY, &column));
        work->panel.label[k] = (uint32_t)kf_schema_first_feature(work->schema, column);
    }
    census found;
    KF_TRY(take_census(work, work->rows, &found));
    if (identifies_rows(found) && found.linked > 0 && found.clashes < work->fewest_clashes) {
        work->best = work->panel;
        work->fewest_clashes = found.clashes;
    }
    return KF_OK;
}

static kf_status try_time(search *work, size_t column) {
    double regular;
    KF_TRY(find_calendar(work, column, &regular));
    if (work->settings->series.count > 0)
        return regular > 0 ? try_named_keys(work) : KF_OK;
    return regular >= LEAST_REGULAR_SHARE ? search_keys(work) : KF_OK;
}

static kf_status try_times(search *work) {
    size_t column;
    if (work->settings->time) {
        KF_TRY(find_named(work, "time", work->settings->time, KF_COLUMN_DATE, &column));
        return try_time(work, column);
    }
    for (column = 0; column < kf_schema_columns(work->schema); column++)
        if (kf_schema_column_kind(work->schema, column) == KF_COLUMN_DATE &&
            work->fewest_clashes == SIZE_MAX)
            KF_TRY(try_time(work, column));
    return KF_OK;
}

/* ---- Completing the panel ------------------------------------------------------------------- */

static bool is_constant(const kf_rows *rows, size_t feature) {
    for (size_t row = 0; row < rows->count; row++)
        if (kf_cell(rows, row, feature) != kf_cell(rows, 0, feature))
            return false;
    return true;
}

/* A table of one store may be followed by that of another, or merged with it. */
static void add_constant_keys(const search *work, kf_panel *panel) {
    const kf_shape *shape = kf_schema_shape(work->schema);
    for (uint32_t j = 0; j < shape->features && panel->keys < MOST_FOUND_KEYS; j++)
        if (shape->feature[j].categorical && !kf_is_label(panel, j) && is_constant(work->rows, j)) {
            panel->label[panel->keys++] = j;
            panel->labels++;
        }
}

/* `first` is the first row of each series. */
static bool describes_series(const kf_rows *rows, const kf_place *places, const uint32_t *first,
                             size_t feature) {
    for (size_t row = 0; row < rows->count; row++) {
        if (places[row].series == KF_NO_SERIES)
            continue;
        double own = kf_cell(rows, row, feature);
        double usual = kf_cell(rows, first[places[row].series], feature);
        if (own != usual && !(isnan(own) && isnan(usual)))
            return false;
    }
    return true;
}

/* With these in the history, a forecast needs no table to say which state a store is in. */
static kf_status add_descriptions(search *work) {
    const kf_schema *schema = work->schema;
    kf_history history;
    kf_place *places;
    KF_TRY(group_rows(work, work->rows, &work->scratch, &history, &places));
    uint32_t *first = KF_NEW(&work->scratch, uint32_t, history.series);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    for (uint32_t row = (uint32_t)work->rows->count; row-- > 0;)
        if (places[row].series != KF_NO_SERIES)
            first[places[row].series] = row;
    kf_panel *panel = &work->panel;
    for (size_t j = 0; j < kf_schema_columns(schema) && panel->labels < KF_MOST_LABELS; j++) {
        size_t feature = kf_schema_first_feature(schema, j);
        if (kf_schema_column_kind(schema, j) == KF_COLUMN_CATEGORY &&
            !kf_is_label(panel, feature) && describes_series(work->rows, places, first, feature))
            panel->label[panel->labels++] = (uint32_t)feature;
    }
    return KF_OK;
}

/* A tenth of a target that is small, but not 0. */
static double unit_of(const kf_rows *rows) {
    double sizes[SAMPLE_ROWS];
    size_t count = 0;
    for (size_t row = 0, stride = rows->count / SAMPLE_ROWS + 1; row < rows->count; row += stride)
        if (kf_target(rows, row) != 0)
            sizes[count++] = fabs(kf_target(rows, row));
    kf_sort(sizes, count);
    return count ? fmax(1e-30, fmin(sizes[count / 10] / 10, 1e30)) : 1;
}

static kf_status fill_settings(const kf_schema *schema, const kf_panel *panel,
                               kf_settings *settings, kf_error *error) {
    settings->horizon = (int64_t)panel->horizon;
    settings->series = (kf_text_list){0};
    for (size_t k = 0; k < panel->keys; k++)
        KF_TRY(
            kf_settings_set(settings, "series", kf_column_name_of(schema, panel->label[k]), error));
    settings->time = kf_copy_text(&settings->arena, kf_column_name_of(schema, panel->time));
    return kf_arena_check(&settings->arena, error);
}

static kf_status fail_to_find(const search *work) {
    if (work->settings->series.count > 0)
        return kf_fail(work->job->error, KF_BAD_DATA,
                       "the columns that series names do not make series: each needs one row for "
                       "each date, and some must have neighbouring dates. Name a further column, "
                       "or add up the rows that share a date");
    return kf_fail(work->job->error, KF_BAD_DATA,
                   "no series were found: that takes a column of dates at a regular spacing, and "
                   "up to three columns that tell apart the rows of one date. Name them with the "
                   "settings time and series");
}

static bool insists(const kf_settings *settings) {
    return settings->series.count > 0 || settings->time || settings->horizon != KF_AUTO;
}

static kf_status find(search *work, bool *found) {
    KF_TRY(try_times(work));
    *found = work->fewest_clashes < SIZE_MAX;
    if (!*found)
        return insists(work->settings) ? fail_to_find(work) : KF_OK;
    work->panel = work->best;
    work->panel.unit = unit_of(work->rows);
    if (work->settings->series.count == 0)
        add_constant_keys(work, &work->panel);
    return add_descriptions(work);
}

kf_status kf_find_panel(const kf_schema *schema, const kf_rows *rows, kf_settings *settings,
                        kf_job *job, kf_panel *panel, bool *found) {
    *found = false;
    if (kf_series_are_off(settings) || kf_has_events(settings))
        return KF_OK;
    if (kf_schema_shape(schema)->classes > 0 || settings->learner != KF_LEARNER_BOOST)
        return insists(settings) ? kf_fail(job->error, KF_BAD_ARGUMENT,
                                           "series, time and horizon need a number to predict, "
                                           "and the learner boost")
                                 : KF_OK;
    /* Who keeps no summary of rows will not expect their latest values to be kept. */
    if (settings->boost.memory_bytes == 0 && !insists(settings))
        return KF_OK;
    search work = {schema, rows, settings, job, .fewest_clashes = SIZE_MAX};
    kf_status status = find(&work, found);
    kf_arena_free(&work.scratch);
    *panel = work.panel;
    return status == KF_OK && *found ? fill_settings(schema, panel, settings, job->error) : status;
}

void kf_write_series_labels(const kf_schema *schema, const kf_history *history, size_t series,
                            kf_json *json) {
    const kf_panel *panel = &history->panel;
    kf_json_array(json, "labels");
    for (size_t k = 0; k < panel->keys; k++) {
        double label = history->labels[series * panel->labels + k];
        size_t column = kf_schema_column_of(schema, panel->label[k]);
        if (!kf_schema_shape(schema)->feature[panel->label[k]].categorical)
            kf_json_text(json, NULL, isnan(label) ? "" : kf_format(label).text);
        else
            kf_json_text(json, NULL,
                         label >= 0 ? kf_schema_category(schema, column, (size_t)label) : "");
    }
    kf_json_end_array(json);
}
