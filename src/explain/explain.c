/* kf_explain: choosing the background and the rows, and the report. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"
#include "explain/change.h"
#include "explain/history.h"
#include "explain/words.h"
#include "model/reading.h"
#include "model/series.h"
#include "table/table.h"

/* The background is picked from a larger pool, and is smaller where each of its rows costs more. */
enum { POOL_ROWS = 1024, FEWEST_BACKGROUND = 8, MOST_BACKGROUND = 64, PREDICTIONS_PER_ROW = 8192 };

/* Importances alone take a sample of the rows. */
enum { FEWEST_SAMPLED = 32, RECALLED_ROWS = 256, PREDICTIONS_FOR_IMPORTANCES = 1 << 21 };

/* Progress is reported between waves. */
enum { WAVE_ROWS_PER_THREAD = 8 };

typedef struct {
    double key;
    uint32_t index;
} keyed;

/* What one thread needs. */
typedef struct {
    double *cells;
    kf_game_board *board;
    kf_history_board *history; /* or NULL */
} seat;

typedef struct {
    const kf_model *model;
    kf_explain_options options;
    kf_job *job;
    kf_arena scratch;
    kf_notices notices;
    kf_random random;
    size_t columns, outputs;
    const kf_forecaster *forecaster; /* or NULL; its topics count as the last columns */

    const kf_schema *schema;
    kf_predictor predictor;
    kf_rows rows;
    const uint32_t *column_of; /* of each feature, if not as in the schema */
    bool remembered;           /* whether the background came from the memory */
    kf_game game;

    size_t first_of_wave;
    seat *seats;       /* one for each worker */
    double *values;    /* [rows of a wave][outputs][columns + 1] */
    keyed *importance; /* of each column */
    double *base;      /* of each output */
} explaining;

static int by_key(const void *a, const void *b) {
    const keyed *left = a, *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

static size_t row_size(const explaining *work) {
    return work->outputs * (work->columns + 1);
}

static kf_status draw_rows(explaining *work, size_t most, kf_rows *rows) {
    if (rows->count <= most)
        return KF_OK;
    uint32_t *order = KF_NEW(&work->scratch, uint32_t, rows->count);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    kf_permutation(&work->random, order, rows->count);
    *rows = kf_rows_pick(rows, order, most, &work->scratch);
    return kf_arena_check(&work->scratch, work->job->error);
}

static kf_status find_pool(explaining *work, kf_rows *pool) {
    const kf_model *model = work->model;
    const kf_learner *learner = kf_learner_of(model->settings);
    *pool = (kf_rows){0};
    bool is_readable = kf_model_shape(model)->features == work->predictor.shape->features;
    if (learner->recall && is_readable)
        KF_TRY(learner->recall(model->state, POOL_ROWS, kf_random_bits(&work->random),
                               &work->scratch, work->job->error, pool));
    work->remembered = pool->count > 0;
    if (work->remembered)
        return KF_OK;
    *pool = work->rows;
    kf_notice(&work->notices, "%s, so each row is compared with the other rows given (%zu in all).",
              is_readable ? "The model has no memory of past rows"
                          : "The two models read rows in different ways",
              pool->count);
    return draw_rows(work, POOL_ROWS, pool);
}

/* Takes rows at even steps through the pool in the order of their predictions, so that a few rows
 * have nearly the mean prediction of many. */
static kf_status thin_out(explaining *work, size_t count, kf_rows *pool) {
    keyed *sorted = KF_NEW(&work->scratch, keyed, pool->count);
    uint32_t *chosen = KF_NEW(&work->scratch, uint32_t, count);
    kf_answers answers;
    KF_TRY(kf_answer(kf_model_predictor(work->model), pool, &work->scratch, work->job, &answers));
    for (uint32_t i = 0; i < pool->count; i++) {
        const double *prediction = answers.predictions + i * answers.outputs;
        size_t likeliest = kf_likeliest(prediction, answers.outputs);
        sorted[i] = (keyed){(double)likeliest + prediction[likeliest], i};
    }
    qsort(sorted, pool->count, sizeof *sorted, by_key);
    for (size_t i = 0; i < count; i++)
        chosen[i] = sorted[(2 * i + 1) * pool->count / (2 * count)].index;
    *pool = kf_rows_pick(pool, chosen, count, &work->scratch);
    return kf_arena_check(&work->scratch, work->job->error);
}

static kf_status set_game(explaining *work) {
    size_t features = work->predictor.shape->features, columns = kf_schema_columns(work->schema);
    size_t affordable = PREDICTIONS_PER_ROW / kf_game_cost(columns);
    size_t count = kf_most(FEWEST_BACKGROUND, kf_least(affordable, MOST_BACKGROUND));
    kf_rows pool;
    KF_TRY(find_pool(work, &pool));
    KF_TRY(thin_out(work, kf_least(count, pool.count), &pool));
    uint32_t *column_of = KF_NEW(&work->scratch, uint32_t, features);
    KF_TRY(kf_arena_check(&work->scratch, work->job->error));
    for (size_t j = 0; j < features; j++)
        column_of[j] =
            work->column_of ? work->column_of[j] : (uint32_t)kf_schema_column_of(work->schema, j);
    work->game =
        kf_game_of(work->predictor, kf_players_of(column_of, features, columns, &work->scratch),
                   &pool, kf_random_bits(&work->random), &work->scratch);
    return kf_arena_check(&work->scratch, work->job->error);
}

static kf_status explain_row(void *context, size_t index, size_t worker, kf_job *job) {
    const explaining *work = context;
    const seat *own = &work->seats[worker];
    double *values = work->values + index * row_size(work);
    kf_rows_gather(&work->rows, work->first_of_wave + index, 1, own->cells);
    KF_TRY(kf_shapley(own->board, own->cells, job, values));
    return own->history ? kf_explain_history(own->history, own->cells, job, values) : KF_OK;
}

/* Check the scratch afterwards. */
static seat take_seat(explaining *work) {
    kf_arena *scratch = &work->scratch;
    return (seat){
        KF_NEW(scratch, double, work->rows.features), kf_game_board_new(&work->game, scratch),
        work->forecaster ? kf_history_board_new(work->forecaster, &work->game, scratch) : NULL};
}

/* What one class gains, others lose, so half the sum is the probability that moves. */
static void tally(explaining *work, size_t rows) {
    double share = (work->outputs > 1 ? 0.5 : 1) / (double)work->rows.count;
    for (size_t i = 0; i < rows * work->outputs; i++) {
        const double *values = work->values + i * (work->columns + 1);
        for (size_t j = 0; j < work->columns; j++)
            work->importance[j].key += share * fabs(values[j]);
        work->base[i % work->outputs] = values[work->columns];
    }
}

static kf_status explain_rows(explaining *work) {
    kf_arena *scratch = &work->scratch;
    size_t rows = work->rows.count, workers = kf_least(rows, (size_t)work->job->run.threads);
    size_t wave = workers * WAVE_ROWS_PER_THREAD;
    work->seats = KF_NEW(scratch, seat, workers);
    for (size_t i = 0; work->seats && i < workers; i++)
        work->seats[i] = take_seat(work);
    work->importance = KF_NEW(scratch, keyed, work->columns);
    work->base = KF_NEW(scratch, double, work->outputs);
    if (!work->options.contributions)
        work->values = kf_alloc(scratch, wave, row_size(work) * sizeof(double));
    KF_TRY(kf_arena_check(scratch, work->job->error));
    for (size_t first = 0; first < rows; first += wave) {
        KF_TRY(kf_progress(work->job, "explaining", (double)first / (double)rows));
        work->first_of_wave = first;
        if (work->options.contributions)
            work->values = work->options.contributions + first * row_size(work);
        KF_TRY(kf_parallel(work->job, kf_least(wave, rows - first), explain_row, work));
        tally(work, kf_least(wave, rows - first));
    }
    return KF_OK;
}

static const char *name_of(const explaining *work, size_t column) {
    size_t own = work->game.columns.count;
    return column < own ? kf_schema_column_name(work->schema, column) : kf_topic_name(column - own);
}

static void write_importances(explaining *work, kf_json *json) {
    double total = 0;
    for (uint32_t j = 0; j < work->columns; j++) {
        total += work->importance[j].key;
        work->importance[j] = (keyed){-work->importance[j].key, j};
    }
    qsort(work->importance, work->columns, sizeof(keyed), by_key);
    kf_json_array(json, "importances");
    for (const keyed *each = work->importance; each < work->importance + work->columns; each++) {
        kf_json_object(json, NULL);
        kf_json_text(json, "name", name_of(work, each->index));
        kf_json_number(json, "importance", -each->key);
        kf_json_number(json, "share", total > 0 ? -each->key / total : 0);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
}

static kf_status write_report(explaining *work, const kf_table *table, char **report) {
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_schema_describe(work->model->schema, &json);
    kf_json_number(&json, "rows", (double)work->rows.count);
    kf_json_bool(&json, "change", work->options.against != NULL);
    kf_json_text(&json, "background", work->remembered ? "memory" : "data");
    kf_json_number(&json, "background_rows", (double)work->game.background_rows);
    kf_json_bool(&json, "exact", work->game.columns.count <= KF_MOST_EXACT_COLUMNS);
    kf_json_numbers(&json, "base", work->base, work->outputs);
    write_importances(work, &json);
    kf_status status =
        work->options.contributions && !work->options.against
            ? kf_write_words(work->model, table, &work->rows, &work->scratch, work->job, &json)
            : KF_OK;
    kf_notices_write(&work->notices, &json);
    kf_json_end_object(&json);
    if (status == KF_OK)
        return kf_json_finish(&json, report, work->job->error);
    kf_writer_free(&json.out);
    return status;
}

static kf_status read_rows(explaining *work, const kf_table *table) {
    kf_error *error = work->job->error;
    size_t rows = kf_table_rows(table);
    if (work->options.contributions && rows > work->options.capacity / row_size(work))
        return kf_fail(error, KF_BAD_ARGUMENT,
                       "the buffer holds %zu numbers, too few for %zu rows of %zu",
                       work->options.capacity, rows, row_size(work));
    if (rows == 0) {
        kf_error_start(error, KF_BAD_DATA, "the table has no rows");
        kf_table_blame(table, -1, NULL, error);
        return KF_BAD_DATA;
    }
    if (!work->options.against)
        return kf_read_rows(work->model, table, KF_READ_FEATURES, &work->scratch, &work->notices,
                            work->job, &work->rows);
    kf_change change;
    KF_TRY(kf_change_between(work->options.against, work->model, table, &work->scratch,
                             &work->notices, work->job, &change));
    work->predictor = change.predictor;
    work->rows = change.rows;
    work->column_of = change.column_of;
    return KF_OK;
}

static kf_status recall_rows(explaining *work) {
    const kf_learner *learner = kf_learner_of(work->model->settings);
    kf_error *error = work->job->error;
    if (work->options.contributions || work->options.against)
        return kf_fail(error, KF_BAD_ARGUMENT, "contributions and changes need a table");
    if (learner->recall)
        KF_TRY(learner->recall(work->model->state, RECALLED_ROWS, kf_random_bits(&work->random),
                               &work->scratch, error, &work->rows));
    if (work->rows.count == 0)
        return kf_fail(error, KF_UNSUPPORTED,
                       "this model has no memory of past rows, so give it some to explain");
    return KF_OK;
}

static kf_status explain(explaining *work, const kf_table *table, char **report) {
    KF_TRY(kf_progress(work->job, "reading", 0));
    KF_TRY(table ? read_rows(work, table) : recall_rows(work));
    KF_TRY(set_game(work));
    size_t row_cost = work->game.background_rows * kf_game_cost(work->game.columns.count);
    if (!work->options.contributions)
        KF_TRY(draw_rows(work, kf_most(FEWEST_SAMPLED, PREDICTIONS_FOR_IMPORTANCES / row_cost),
                         &work->rows));
    KF_TRY(explain_rows(work));
    return report ? write_report(work, table, report) : KF_OK;
}

kf_status kf_explain(const kf_model *model, const kf_table *table,
                     const kf_explain_options *options, const kf_run *run, char **report,
                     kf_error *error) {
    if (report)
        *report = NULL;
    kf_job job = kf_job_start(run, error);
    explaining work = {.model = model,
                       .job = &job,
                       .random = {(uint64_t)model->settings->seed},
                       .columns = kf_schema_columns(model->schema),
                       .outputs = kf_model_outputs(model),
                       .schema = model->schema,
                       .predictor = kf_model_predictor(model)};
    kf_read_struct(&work.options, sizeof work.options, options);
    if (model->forecaster && table && !work.options.against) {
        work.forecaster = model->forecaster;
        work.predictor = kf_table_predictor(model);
        work.columns += KF_TOPICS;
    }
    kf_status status = explain(&work, table, report);
    kf_notices_free(&work.notices);
    kf_arena_free(&work.scratch);
    return status;
}
