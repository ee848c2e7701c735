/* Random events, whose inputs are checked against plain sums over all rows. */
#include "history/intake.h"
#include "support/support.h"

enum { STREAMS = 40, ROWS = 300, CUSTOMERS = 6, INPUTS = 1 + 3 * KF_SPANS + KF_NUMBER_SPANS };

static const double DAY = 86400;

typedef struct {
    kf_arena arena;
    kf_job job;
    kf_random random;
    kf_settings *settings;
    const kf_schema *schema;
    kf_events *events;
    bool has_key;
    double delay; /* in days */

    /* In the order of their times. */
    double key[ROWS], customer[ROWS], time[ROWS], amount[ROWS], label[ROWS];
    size_t first_count;
    bool is_observed[ROWS], is_learned[ROWS];
    double expected[ROWS][INPUTS];
} stream;

static double days_between(const stream *rows, size_t earlier, size_t later) {
    return (rows->time[later] - rows->time[earlier]) / DAY;
}

/* Within the first table, a label counts once it is final or, without a delay, from the next 32nd
 * of the table on. Later, only those count that earlier tables have taught. */
static bool knows_label(const stream *rows, size_t row, size_t other, const bool *learned_now) {
    if (row >= rows->first_count)
        return rows->is_learned[other];
    size_t batch = (rows->first_count + 31) / 32;
    return learned_now[other] && (rows->delay > 0 ? days_between(rows, other, row) >= rows->delay
                                                  : other < row / batch * batch);
}

static void expect_labels(stream *rows, size_t row, const bool *learned_now, size_t span) {
    double known = 0, all = 0, count = 0, sum = 0;
    for (size_t other = 0; other < row; other++) {
        if (!knows_label(rows, row, other, learned_now))
            continue;
        assert_true(days_between(rows, other, row) >= rows->delay);
        double weight = exp2(-(days_between(rows, other, row) - rows->delay) / KF_HALF_LIFE[span]);
        weight *= rows->customer[other] == rows->customer[row];
        known++;
        all += rows->label[other];
        count += weight;
        sum += weight * rows->label[other];
    }
    rows->expected[row][2 + 3 * span] = log1p(count);
    rows->expected[row][3 + 3 * span] = known > 0 ? (sum - all / known * count) / (count + 3) : 0;
}

static void expect(stream *rows, size_t row, const bool *learned_now) {
    double *inputs = rows->expected[row];
    inputs[0] = NAN;
    for (size_t span = 0; span < KF_SPANS; span++) {
        double count = 0, amounts = 0;
        for (size_t other = 0; other < row; other++) {
            if (rows->customer[other] != rows->customer[row])
                continue;
            inputs[0] = log(days_between(rows, other, row) + 1e-5);
            count += exp2(-days_between(rows, other, row) / KF_HALF_LIFE[span]);
            amounts +=
                exp2(-days_between(rows, other, row) / KF_HALF_LIFE[span]) * rows->amount[other];
        }
        inputs[1 + 3 * span] = log1p(count);
        if (span == 1 || span == 2)
            inputs[3 * KF_SPANS + span] =
                (rows->amount[row] - amounts / count) / (rows->amount[row] + amounts / count);
        expect_labels(rows, row, learned_now, span);
    }
}

static stream *stream_new(uint64_t seed) {
    stream *rows = calloc(1, sizeof *rows);
    assert_non_null(rows);
    *rows = (stream){.job = kf_job_start(NULL, &last_error),
                     .random = {seed},
                     .has_key = seed % 2,
                     .delay = seed % 4 < 2 ? 0 : 3};
    for (size_t i = 0; i < ROWS; i++) {
        rows->key[i] = (double)i;
        rows->customer[i] = (double)kf_random_below(&rows->random, CUSTOMERS);
        rows->time[i] =
            (i ? rows->time[i - 1] : 1.7e9) + 1 + (double)kf_random_below(&rows->random, 20000);
        rows->amount[i] = 1 + 99 * kf_random_uniform(&rows->random);
        rows->label[i] = i == 1 || (i > 1 && kf_random_below(&rows->random, 3) == 0);
    }
    rows->settings = settings_of("target=y\ntask=classification\nentity=customer\n");
    assert_ok(
        kf_settings_set(rows->settings, "label_delay", rows->delay > 0 ? "3d" : "0", &last_error));
    assert_ok(kf_settings_set(rows->settings, "ignore", "key", &last_error));
    return rows;
}

static kf_table *table_of(stream *rows, const uint32_t *sent, const bool *has_label, size_t count) {
    const char *const names[] = {"key", "customer", "time", "amount", "y"};
    const double *const columns[] = {rows->key, rows->customer, rows->time, rows->amount,
                                     rows->label};
    kf_table *table;
    assert_ok(kf_table_new(count, &table, &last_error));
    for (size_t j = 0; j < 5; j++) {
        double *cells = KF_NEW(&rows->arena, double, count);
        for (size_t i = 0; i < count; i++)
            cells[i] = j == 4 && !has_label[sent[i]] ? NAN : columns[j][sent[i]];
        kf_column column = {sizeof column, names[j], j == 2 ? KF_TIME : KF_FLOAT64, cells};
        assert_ok(kf_table_add_column(table, &column, &last_error));
    }
    return table;
}

static size_t check_inputs(const stream *rows, const kf_rows *found, const uint32_t *sent) {
    for (size_t i = 0; i < found->count; i++)
        for (size_t k = 0; k < INPUTS; k++) {
            double expected = rows->expected[sent[kf_row_entry(found, i)]][k];
            double input = kf_cell(found, i, rows->events->column[0].first_feature + k);
            if (isnan(expected) != isnan(input) || fabs(input - expected) > 1e-4)
                fail_msg("row %u, input %zu: %g for %g", sent[kf_row_entry(found, i)], k, input,
                         expected);
        }
    return found->count;
}

/* Predicts the table if all its rows are new, and then takes it in. Returns the rows checked. */
static size_t take(stream *rows, const kf_table *table, const uint32_t *sent, size_t count) {
    kf_arena *arena = &rows->arena;
    if (!rows->schema) {
        assert_ok(kf_schema_infer(table, rows->settings, arena, NULL, &rows->job, &rows->schema));
        assert_ok(
            kf_events_start(rows->settings, arena, &last_error, &rows->schema, &rows->events));
    }
    kf_rows predicted, learned;
    assert_ok(
        kf_schema_read(rows->schema, table, KF_READ_FEATURES, arena, NULL, &rows->job, &predicted));
    assert_ok(
        kf_events_read(rows->events, rows->schema, table, arena, NULL, &rows->job, &predicted));
    const kf_key *keys = NULL;
    if (rows->has_key)
        assert_ok(kf_schema_read_keys(rows->schema, table, "key", arena, &rows->job, &keys));
    kf_intake intake;
    rows->events = kf_events_copy(rows->events, arena);
    assert_ok(
        kf_schema_read(rows->schema, table, KF_READ_EVENTS, arena, NULL, &rows->job, &learned));
    assert_ok(kf_intake_start(rows->events, arena, rows->schema, table, keys, arena, &rows->job,
                              &learned, &intake));
    assert_ok(kf_intake_observe(&intake, NULL, NULL, &rows->job, &learned));

    bool learned_now[ROWS] = {0}, are_new = !intake.is_first;
    for (size_t i = 0; i < learned.count; i++)
        learned_now[sent[kf_row_entry(&learned, i)]] = true;
    for (size_t i = 0; i < count; i++) {
        are_new &= !rows->is_observed[sent[i]];
        if (!rows->is_observed[sent[i]])
            expect(rows, sent[i], learned_now);
        rows->is_observed[sent[i]] = true;
    }
    for (size_t row = 0; row < ROWS; row++)
        rows->is_learned[row] |= learned_now[row];
    return check_inputs(rows, &learned, sent) + check_inputs(rows, &intake.waiting, sent) +
           (are_new ? check_inputs(rows, &predicted, sent) : 0);
}

/* New rows, half of them with labels, and some earlier ones whose labels have not been learned. */
static size_t send(stream *rows, size_t first, size_t end) {
    uint32_t sent[ROWS];
    bool has_label[ROWS];
    size_t count = 0, resends = kf_random_below(&rows->random, 3);
    for (uint32_t row = 0; row < end; row++) {
        has_label[row] = row < first || row < 2 || kf_random_below(&rows->random, 2);
        if (row >= first || (!rows->is_learned[row] && kf_random_below(&rows->random, 2) < resends))
            sent[count++] = row;
    }
    kf_shuffle(&rows->random, sent, count);
    kf_table *table = table_of(rows, sent, has_label, count);
    size_t checked = take(rows, table, sent, count);
    kf_table_free(table);
    return checked;
}

static void inputs_are_those_of_each_rows_own_time_however_rows_and_labels_come(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < STREAMS; seed++) {
        stream *rows = stream_new(seed);
        rows->first_count = 40 + kf_random_below(&rows->random, 80);
        size_t checked = 0, learned = 0, longest = 1 + kf_random_below(&rows->random, 40);
        for (size_t first = 0, end = rows->first_count; first < ROWS;) {
            checked += send(rows, first, end);
            first = end;
            end = first + 1 + kf_random_below(&rows->random, longest);
            end = end < ROWS ? end : ROWS;
        }
        for (size_t row = 0; row < ROWS; row++)
            learned += rows->is_learned[row];
        assert_true(checked > ROWS && learned > ROWS / 2);
        assert_near(rows->events->waiting, (double)(ROWS - learned), 0);
        kf_settings_free(rows->settings);
        kf_arena_free(&rows->arena);
        free(rows);
    }
}

static void a_full_map_drops_its_lowest_ranks_and_leaves_its_copies_alone(void **state) {
    (void)state;
    kf_arena arena = {0};
    kf_map map = kf_map_new(1, 1000);
    for (uint64_t key = 0; key < 1000; key++)
        kf_map_edit(&map, key, &arena)->rank = (double)(key * 7 % 1000);
    kf_map copy = kf_map_copy(&map, &arena);
    kf_map_edit(&copy, 999, &arena)->value[0] = 5;
    kf_map_edit(&copy, 1000, &arena);
    assert_int_equal(copy.count, 751);
    for (uint64_t key = 0; key < 1000; key++) {
        assert_int_equal(kf_map_find(&copy, key) != NULL, key * 7 % 1000 >= 250);
        assert_near(kf_map_find(&map, key)->value[0], 0, 0);
    }
    assert_near(kf_map_find(&copy, 999)->value[0], 5, 0);
    kf_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_those_of_each_rows_own_time_however_rows_and_labels_come),
        cmocka_unit_test(a_full_map_drops_its_lowest_ranks_and_leaves_its_copies_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
