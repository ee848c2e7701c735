/* Random panels, checked against a plain grid of all their rows. */
#include "forecast/examples.h"
#include "support/support.h"

enum { PANELS = 12, SERIES = 5, STEPS = 260, MOST_ROWS = 2 * SERIES * STEPS, MOST_INPUTS = 40 };
enum { TIME, KEY, FEATURES };

static const double DAY = 86400, MONTH = 2629746;

/* Rows in the order of their arrival, with gaps, late rows, corrections, zeros and negative values.
 * Series start and end at any step. */
typedef struct {
    kf_arena arena;
    kf_job job;
    kf_random random;
    kf_panel panel;
    size_t count;
    double cells[MOST_ROWS][FEATURES], target[MOST_ROWS];
    double grid[SERIES][STEPS]; /* the value that came last, or NaN */
} stream;

static void add_row(stream *rows, size_t series, int32_t step) {
    double draw = kf_random_uniform(&rows->random);
    double value = draw < 0.1 ? 0 : (float)(step % 7 + 20 * draw - 3 * (double)series);
    rows->cells[rows->count][TIME] = kf_time_of(&rows->panel.calendar, step);
    rows->cells[rows->count][KEY] = (double)series;
    rows->target[rows->count++] = rows->grid[series][step] = value;
}

static stream *stream_new(uint64_t seed) {
    stream *rows = calloc(1, sizeof *rows);
    rows->job = kf_job_start(NULL, &last_error);
    rows->random = (kf_random){seed};
    rows->panel = (kf_panel){
        TIME, {seed % 3 > 0, 0, seed % 3 == 1 ? MONTH : DAY}, 1 + seed % 9, 1, 1, {KEY}, 1};
    size_t first[SERIES], end[SERIES];
    for (size_t series = 0; series < SERIES; series++) {
        first[series] = kf_random_below(&rows->random, STEPS / 2);
        end[series] = STEPS - kf_random_below(&rows->random, STEPS / 3);
        for (size_t step = 0; step < STEPS; step++)
            rows->grid[series][step] = NAN;
    }
    for (size_t step = 0; step < STEPS; step++)
        for (size_t series = 0; series < SERIES; series++) {
            if (step >= first[series] && step < end[series] && kf_random_below(&rows->random, 8))
                add_row(rows, series, (int32_t)step);
            if (kf_random_below(&rows->random, 20) == 0)
                add_row(rows, series, (int32_t)kf_random_below(&rows->random, step + 1));
        }
    return rows;
}

static void stream_free(stream *rows) {
    kf_arena_free(&rows->arena);
    free(rows);
}

static kf_rows slice(stream *rows, size_t first, size_t count) {
    kf_rows some = kf_rows_of_matrix(rows->cells[first], count, FEATURES, &rows->arena);
    some.target = rows->target + first;
    return some;
}

/* The history after batches of random sizes up to `largest`, kept as a model keeps it. */
static kf_history learned_in_batches(stream *rows, size_t largest) {
    kf_history kept = {rows->panel}, all;
    for (size_t first = 0, count; first < rows->count; first += count) {
        count = 1 + kf_random_below(&rows->random, largest);
        count = count < rows->count - first ? count : rows->count - first;
        kf_rows batch = slice(rows, first, count);
        assert_ok(kf_history_add(&kept, &batch, &rows->arena, &rows->job, &all, NULL));
        assert_ok(kf_history_trim(&all, &rows->arena, &last_error, &kept));
    }
    return kept;
}

/* All values of a series up to the origin, straight from the grid. */
static kf_timeline plain_past(const stream *rows, size_t series, int32_t origin, kf_point *room) {
    size_t count = 0;
    for (int32_t step = 0; step <= origin; step++)
        if (!isnan(rows->grid[series][step]))
            room[count++] = (kf_point){step, (float)rows->grid[series][step]};
    return (kf_timeline){room, count};
}

static void assert_plain_inputs(const stream *rows, size_t series, int32_t origin, int32_t step,
                                const double *inputs, kf_frame frame) {
    kf_point room[STEPS];
    double plain[MOST_INPUTS];
    kf_frame own = kf_inputs_of(&rows->panel, plain_past(rows, series, origin, room), step, plain);
    for (size_t k = 0; k < kf_input_count(&rows->panel); k++)
        assert_true(inputs[k] == plain[k] || (isnan(inputs[k]) && isnan(plain[k])));
    assert_true(frame.centre == own.centre && frame.scale == own.scale && frame.scale > 0);
}

static void assert_latest_values(const stream *rows, const kf_history *history) {
    assert_int_equal(history->series, SERIES);
    for (size_t index = 0; index < history->series; index++) {
        kf_point room[STEPS];
        size_t series = (size_t)history->labels[index], depth = kf_history_depth(&rows->panel);
        kf_timeline all = plain_past(rows, series, STEPS - 1, room);
        kf_timeline own = kf_history_of(history, index);
        assert_int_equal(own.count, all.count < depth ? all.count : depth);
        assert_memory_equal(own.point, all.point + all.count - own.count,
                            own.count * sizeof *own.point);
        double inputs[MOST_INPUTS];
        int32_t origin = kf_origin(own), step = origin + kf_reach(&rows->panel);
        kf_frame frame = kf_inputs_of(&rows->panel, own, step, inputs);
        assert_plain_inputs(rows, series, origin, step, inputs, frame);
    }
}

static void the_state_is_the_same_however_the_rows_were_batched(void **state) {
    (void)state;
    static const size_t LARGEST[] = {2, 30, 400, SIZE_MAX};
    for (uint64_t seed = 0; seed < PANELS; seed++) {
        stream *rows = stream_new(seed);
        for (size_t k = 0; k < sizeof LARGEST / sizeof *LARGEST; k++) {
            kf_history history = learned_in_batches(rows, LARGEST[k]);
            assert_latest_values(rows, &history);
        }
        stream_free(rows);
    }
}

/* The examples of all rows, from a history that also holds every later value. */
static void assert_examples_see_only_their_past(stream *rows) {
    kf_rows all = slice(rows, 0, rows->count);
    kf_timed_rows timed = {&all, KF_NEW(&rows->arena, kf_place, all.count)};
    assert_ok(kf_history_add(&(kf_history){rows->panel}, &all, &rows->arena, &rows->job,
                             &timed.history, timed.places));
    kf_chosen_rows chosen = {KF_NEW(&rows->arena, uint32_t, all.count), all.count};
    for (uint32_t row = 0; row < all.count; row++)
        chosen.row[row] = row;
    kf_lookbacks drawn = kf_draw_origins(&timed, chosen, all.count, 1, &rows->arena);
    assert_true(drawn.count > all.count / 4);

    static const kf_feature NUMBERS[MOST_INPUTS];
    kf_history_model model = {.shape = {kf_input_count(&rows->panel), NUMBERS}};
    kf_forecast_examples examples;
    assert_ok(kf_make_examples(&model, &timed, drawn, &rows->arena, &rows->job, &examples));
    for (size_t i = 0; i < drawn.count; i++) {
        kf_lookback back = drawn.lookback[i];
        int32_t step = timed.places[back.row].step;
        assert_between(step - back.origin, 1, kf_reach(&rows->panel));
        double inputs[MOST_INPUTS];
        kf_rows_gather(&examples.rows, i, 1, inputs);
        assert_plain_inputs(rows, (size_t)rows->cells[back.row][KEY], back.origin, step, inputs,
                            examples.frame[i]);
    }
}

static void no_input_sees_past_its_origin(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < PANELS; seed++) {
        stream *rows = stream_new(seed);
        assert_examples_see_only_their_past(rows);
        stream_free(rows);
    }
}

static void the_centre_of_a_pure_season_is_its_next_value(void **state) {
    (void)state;
    static const float WEEK[] = {5, 9, 2, 7, 7, 30, 12};
    kf_panel panel = {.calendar = {true, 0, DAY}, .horizon = 14, .unit = 1};
    kf_point point[70];
    for (int32_t step = 0; step < 70; step++)
        point[step] = (kf_point){step, WEEK[step % 7]};
    for (int32_t step = 70; step < 84; step++) {
        double inputs[MOST_INPUTS];
        kf_frame frame = kf_inputs_of(&panel, (kf_timeline){point, 70}, step, inputs);
        assert_near(frame.centre, WEEK[step % 7], 1e-6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_state_is_the_same_however_the_rows_were_batched),
        cmocka_unit_test(no_input_sees_past_its_origin),
        cmocka_unit_test(the_centre_of_a_pure_season_is_its_next_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
