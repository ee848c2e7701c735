#include <string.h>

#include "base/sizes.h"
#include "learners/boost/ensemble.h"

static size_t position_floats(const kf_layout *layout) {
    return KF_PREDICT_BLOCK * layout->grid.features;
}

static size_t score_floats(const kf_layout *layout) {
    return KF_PREDICT_BLOCK * layout->outputs;
}

size_t kf_ensemble_scratch_bytes(const kf_ensemble *ensemble) {
    const kf_layout *layout = &ensemble->layout;
    return sizeof(float) * (position_floats(layout) + score_floats(layout) +
                            kf_pass_floats(layout, KF_PREDICT_BLOCK, false));
}

void kf_ensemble_predict(const kf_ensemble *ensemble, const double *cells, size_t count,
                         size_t stride, void *scratch, double *out) {
    const kf_layout *layout = &ensemble->layout;
    float *positions = scratch;
    float *scores = positions + position_floats(layout);
    kf_pass pass = kf_pass_in(scores + score_floats(layout), layout, KF_PREDICT_BLOCK, false);
    kf_grid_encode(&layout->grid, cells, count, stride, positions);
    kf_pass_load(&pass, layout, positions, NULL, count);
    memset(scores, 0, count * layout->outputs * sizeof *scores);
    for (size_t n = 0; n < ensemble->chains * ensemble->rounds; n++)
        kf_net_add(layout, ensemble->network[n], &pass, scores);
    float factor = (float)(ensemble->inverse_temperature / (double)ensemble->chains);
    for (size_t i = 0; i < count; i++, scores += layout->outputs) {
        for (size_t k = 0; k < layout->outputs; k++)
            scores[k] = ensemble->base[k] + factor * scores[k];
        kf_loss_predict(&ensemble->loss, scores, out + i * layout->outputs);
    }
}

typedef struct {
    const kf_ensemble *ensemble;
    const double *cells;
    size_t count, stride;
    char *scratch;
    double *out;
} prediction;

static kf_status predict_task(void *context, size_t index, size_t worker, kf_job *job) {
    (void)job;
    const prediction *work = context;
    size_t first = index * KF_PREDICT_BLOCK;
    void *scratch = work->scratch + worker * kf_ensemble_scratch_bytes(work->ensemble);
    kf_ensemble_predict(work->ensemble, work->cells + first * work->stride,
                        kf_least(KF_PREDICT_BLOCK, work->count - first), work->stride, scratch,
                        work->out + first * work->ensemble->layout.outputs);
    return KF_OK;
}

kf_status kf_ensemble_predict_all(const kf_ensemble *ensemble, const double *cells, size_t count,
                                  size_t stride, kf_job *job, double *out) {
    kf_arena arena = {0};
    prediction work = {ensemble, cells, count, stride};
    work.scratch = kf_alloc(&arena, (size_t)job->run.threads, kf_ensemble_scratch_bytes(ensemble));
    work.out = out;
    KF_TRY(kf_arena_check(&arena, job->error));
    kf_status status = kf_parallel(job, kf_blocks(count, KF_PREDICT_BLOCK), predict_task, &work);
    kf_arena_free(&arena);
    return status;
}
