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

enum { HIDDEN_FLOATS = KF_PREDICT_BLOCK * KF_FAST_UNITS };

size_t kf_ensemble_scratch_bytes(const kf_ensemble *ensemble) {
    const kf_layout *layout = &ensemble->layout;
    return sizeof(float) * (position_floats(layout) + score_floats(layout) + HIDDEN_FLOATS +
                            kf_pass_floats(layout, KF_PREDICT_BLOCK, false));
}

/* The fast layer's weights have any sign, so it is not shown units that a constraint binds. */
static void tap_units(const kf_layout *layout, const kf_pass *pass, size_t tap, float *hidden) {
    size_t units = kf_least(layout->units, KF_TAPPED_UNITS);
    for (size_t i = 0; i < pass->rows; i++)
        memcpy(hidden + i * KF_FAST_UNITS + tap * KF_TAPPED_UNITS,
               pass->hidden[layout->depth - 1] + i * layout->width, units * sizeof *hidden);
    for (size_t unit = 0; layout->grid.monotone && unit < units; unit++)
        for (size_t i = 0; kf_unit_direction(layout, layout->depth - 1, unit) && i < pass->rows;
             i++)
            hidden[i * KF_FAST_UNITS + tap * KF_TAPPED_UNITS + unit] = 0;
}

kf_activations kf_ensemble_run(const kf_ensemble *ensemble, const double *cells, size_t count,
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
        memset(hidden, 0, count * KF_FAST_UNITS * sizeof *hidden);
    for (size_t n = 0, tap = 0; n < ensemble->chains * ensemble->rounds; n++) {
        kf_net_add(layout, ensemble->network[n], &pass, scores);
        if (with_hidden && tap < KF_TAPS && n == kf_tapped_network(ensemble, tap))
            tap_units(layout, &pass, tap++, hidden);
    }
    float factor = (float)(ensemble->inverse_temperature / (double)ensemble->chains);
    for (float *row = scores; row < scores + count * layout->outputs; row += layout->outputs)
        for (size_t k = 0; k < layout->outputs; k++)
            row[k] = ensemble->base[k] + factor * row[k];
    for (size_t i = 0; ensemble->effects.features && i < count; i++)
        kf_effects_add(&ensemble->effects, cells + i * stride, scores + i * layout->outputs);
    return (kf_activations){positions, scores, hidden};
}

void kf_ensemble_predict(const kf_ensemble *ensemble, const kf_correction *correction,
                         const double *cells, size_t count, size_t stride, void *scratch,
                         double *out) {
    size_t outputs = ensemble->layout.outputs;
    const kf_grid *grid = &ensemble->layout.grid;
    bool corrects = correction && kf_corrects(correction);
    kf_activations run = kf_ensemble_run(ensemble, cells, count, stride, corrects, scratch);
    for (size_t i = 0; i < count; i++) {
        float *scores = run.scores + i * outputs;
        kf_network_row row = {cells + i * stride, run.positions + i * grid->features,
                              run.hidden + i * KF_FAST_UNITS};
        if (corrects)
            kf_correct(correction, grid, ensemble->base, row, scores);
        kf_loss_predict(&ensemble->loss, scores, out + i * outputs);
    }
}

typedef struct {
    const kf_ensemble *ensemble;
    const kf_correction *correction;
    const kf_rows *rows;
    double *cells;
    char *scratch;
    double *out;
} prediction;

static kf_status predict_task(void *context, size_t index, size_t worker, kf_job *job) {
    const prediction *work = context;
    size_t first = index * KF_PREDICT_BLOCK;
    size_t count = kf_least(KF_PREDICT_BLOCK, work->rows->count - first);
    double *cells = work->cells + worker * KF_PREDICT_BLOCK * work->rows->features;
    void *scratch = work->scratch + worker * kf_ensemble_scratch_bytes(work->ensemble);
    kf_rows_gather(work->rows, first, count, cells);
    kf_ensemble_predict(work->ensemble, work->correction, cells, count, work->rows->features,
                        scratch, work->out + first * work->ensemble->layout.outputs);
    return kf_poll(job);
}

kf_status kf_ensemble_predict_all(const kf_ensemble *ensemble, const kf_correction *correction,
                                  const kf_rows *rows, kf_job *job, double *out) {
    kf_arena arena = {0};
    size_t workers = (size_t)job->run.threads;
    prediction work = {
        ensemble, correction, rows,
        kf_alloc(&arena, workers * KF_PREDICT_BLOCK, rows->features * sizeof(double)),
        kf_alloc(&arena, workers, kf_ensemble_scratch_bytes(ensemble))};
    work.out = out;
    kf_status status = kf_arena_check(&arena, job->error);
    if (status == KF_OK)
        status = kf_parallel(job, kf_blocks(rows->count, KF_PREDICT_BLOCK), predict_task, &work);
    kf_arena_free(&arena);
    return status;
}
