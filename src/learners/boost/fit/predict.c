#include <string.h>

#include "base/sizes.h"
#include "learners/boost/fit/ensemble.h"
#include "net/monotone.h"

static size_t position_floats(const kf_layout *layout) {
    return KF_PREDICT_BLOCK * layout->grid.features;
}

static size_t score_floats(const kf_layout *layout) {
    return KF_PREDICT_BLOCK * layout->outputs;
}

enum { HIDDEN_FLOATS = KF_PREDICT_BLOCK * KF_HEAD_UNITS, MOST_HIDDEN_ROWS = 32768 };

static size_t network_bytes(const kf_layout *layout) {
    return sizeof(float) *
           kf_padded(position_floats(layout) + score_floats(layout) + HIDDEN_FLOATS +
                     kf_pass_floats(layout, KF_PREDICT_BLOCK, false));
}

/* A whole number of vectors, so that several can lie in a row. */
size_t kf_ensemble_scratch_bytes(const kf_ensemble *ensemble, size_t features) {
    size_t head_floats = kf_head_row_bytes(features, ensemble->layout.outputs) / sizeof(float);
    return network_bytes(&ensemble->layout) + sizeof(float) * kf_padded(head_floats);
}

/* The head's weights have any sign, so it is not shown units that a constraint binds. */
static void tap_units(const kf_layout *layout, const kf_pass *pass, size_t tap, float *hidden) {
    size_t units = kf_least(layout->units, KF_TAPPED_UNITS);
    for (size_t i = 0; i < pass->rows; i++)
        memcpy(hidden + i * KF_HEAD_UNITS + tap * KF_TAPPED_UNITS,
               pass->hidden[layout->depth - 1] + i * layout->width, units * sizeof *hidden);
    for (size_t unit = 0; layout->grid.monotone && unit < units; unit++)
        for (size_t i = 0; kf_unit_direction(layout, layout->depth - 1, unit) && i < pass->rows;
             i++)
            hidden[i * KF_HEAD_UNITS + tap * KF_TAPPED_UNITS + unit] = 0;
}

/* All lie in the scratch. */
typedef struct {
    float *positions; /* [count][the grid's features] */
    float *scores;    /* [count][outputs] */
    float *hidden;    /* [count][KF_HEAD_UNITS], if asked for */
} activations;

/* Runs up to KF_PREDICT_BLOCK rows, each encoded once for all the networks. */
static activations run_networks(const kf_ensemble *ensemble, const double *cells, size_t count,
                                size_t stride, bool with_hidden, void *scratch) {
    const kf_layout *layout = &ensemble->layout;
    float *positions = scratch;
    float *scores = positions + position_floats(layout);
    float *hidden = scores + score_floats(layout);
    kf_pass pass = kf_pass_in(hidden + HIDDEN_FLOATS, layout, KF_PREDICT_BLOCK, false);
    kf_grid_encode(&layout->grid, cells, count, stride, positions);
    kf_pass_load(&pass, layout, positions, NULL, count);
    memset(scores, 0, count * layout->outputs * sizeof *scores);
    if (with_hidden)
        memset(hidden, 0, count * KF_HEAD_UNITS * sizeof *hidden);
    for (size_t n = 0, tap = 0; n < ensemble->chains * ensemble->rounds; n++) {
        kf_net_add(layout, ensemble->network[n], &pass, scores);
        if (with_hidden && tap < KF_TAPS && n == kf_tapped_network(ensemble, tap))
            tap_units(layout, &pass, tap++, hidden);
    }
    float factor = (float)(ensemble->inverse_temperature / (double)ensemble->chains);
    for (float *row = scores; row < scores + count * layout->outputs; row += layout->outputs)
        for (size_t k = 0; k < layout->outputs; k++)
            row[k] = ensemble->base[k] + factor * row[k];
    return (activations){positions, scores, hidden};
}

void kf_ensemble_predict(const kf_ensemble *ensemble, const kf_head *head, const double *cells,
                         size_t count, size_t features, void *scratch, double *out) {
    const kf_layout *layout = &ensemble->layout;
    bool with_hidden = !head->levels_only && head->units.weights;
    bool corrects = !head->levels_only || kf_head_has_levels(head);
    activations run = run_networks(ensemble, cells, count, features, with_hidden, scratch);
    kf_head_row row =
        kf_head_row_in((char *)scratch + network_bytes(layout), features, layout->outputs);
    for (size_t i = 0; i < count; i++) {
        kf_network_row source = {cells + i * features, run.positions + i * layout->grid.features,
                                 run.scores + i * layout->outputs,
                                 with_hidden ? run.hidden + i * KF_HEAD_UNITS : NULL};
        if (corrects)
            kf_head_read(head, source, kf_fade_at(&head->present.fade, source.cells), &row);
        kf_loss_predict(&ensemble->loss, corrects ? row.scores : source.scores,
                        out + i * layout->outputs);
    }
}

/* Blocks of rows on threads. Each gives predictions, or else what `scored` holds. */
typedef struct {
    const kf_ensemble *ensemble;
    const kf_rows *rows;
    const kf_head *head;
    double *predictions;
    const kf_scored_rows *scored;
    double *cells;
    char *scratch;
} blocks;

static void keep_scores(const kf_scored_rows *scored, size_t first, size_t count, size_t outputs,
                        const float *scores, const float *hidden) {
    memcpy(scored->scores + first * outputs, scores, count * outputs * sizeof *scores);
    for (size_t i = kf_most(first, scored->first_hidden); i < first + count; i++)
        memcpy(scored->hidden + (i - scored->first_hidden) * KF_HEAD_UNITS,
               hidden + (i - first) * KF_HEAD_UNITS, KF_HEAD_UNITS * sizeof *hidden);
}

static kf_status run_block(void *context, size_t index, size_t worker, kf_job *job) {
    const blocks *work = context;
    const kf_ensemble *ensemble = work->ensemble;
    size_t features = work->rows->features, outputs = ensemble->layout.outputs;
    size_t first = index * KF_PREDICT_BLOCK;
    size_t count = kf_least(KF_PREDICT_BLOCK, work->rows->count - first);
    double *cells = work->cells + worker * KF_PREDICT_BLOCK * features;
    void *scratch = work->scratch + worker * kf_ensemble_scratch_bytes(ensemble, features);
    kf_rows_gather(work->rows, first, count, cells);
    if (work->scored) {
        activations run = run_networks(ensemble, cells, count, features, true, scratch);
        keep_scores(work->scored, first, count, outputs, run.scores, run.hidden);
    } else {
        kf_ensemble_predict(ensemble, work->head, cells, count, features, scratch,
                            work->predictions + first * outputs);
    }
    return kf_poll(job);
}

static kf_status run_blocks(blocks work, kf_job *job) {
    kf_arena arena = {0};
    size_t tasks = kf_blocks(work.rows->count, KF_PREDICT_BLOCK), features = work.rows->features;
    size_t workers = kf_least(tasks, (size_t)job->run.threads);
    work.cells = kf_alloc(&arena, workers * KF_PREDICT_BLOCK, features * sizeof(double));
    work.scratch = kf_alloc(&arena, workers, kf_ensemble_scratch_bytes(work.ensemble, features));
    kf_status status = kf_arena_check(&arena, job->error);
    if (status == KF_OK)
        status = kf_parallel(job, tasks, run_block, &work);
    kf_arena_free(&arena);
    return status;
}

kf_status kf_ensemble_predict_all(const kf_ensemble *ensemble, const kf_head *head,
                                  const kf_rows *rows, kf_job *job, double *out) {
    return run_blocks((blocks){ensemble, rows, head, out}, job);
}

kf_status kf_ensemble_score(const kf_ensemble *ensemble, const kf_rows *rows,
                            const kf_scored_rows *tail, kf_arena *arena, kf_job *job,
                            kf_scored_rows *scored) {
    size_t outputs = ensemble->layout.outputs,
           with_hidden = kf_least(rows->count, MOST_HIDDEN_ROWS);
    *scored = (kf_scored_rows){*rows, kf_alloc(arena, rows->count, outputs * sizeof(float)),
                               rows->count - with_hidden,
                               kf_alloc(arena, with_hidden, KF_HEAD_UNITS * sizeof(float))};
    KF_TRY(kf_arena_check(arena, job->error));
    kf_rows first = *rows;
    if (tail) {
        size_t known = tail->rows.count - tail->first_hidden;
        first.count -= tail->rows.count;
        memcpy(scored->scores + first.count * outputs, tail->scores,
               tail->rows.count * outputs * sizeof(float));
        memcpy(scored->hidden + (with_hidden - known) * KF_HEAD_UNITS, tail->hidden,
               known * KF_HEAD_UNITS * sizeof(float));
    }
    return run_blocks((blocks){ensemble, &first, .scored = scored}, job);
}
