/* A finished set of boosted networks. Its scores are
 *
 *     base + inverse_temperature * the sum of all networks / chains + the effects
 *
 * and kf_loss_predict turns them into predictions. */
#ifndef KF_LEARNERS_BOOST_FIT_ENSEMBLE_H
#define KF_LEARNERS_BOOST_FIT_ENSEMBLE_H

#include "fast/correction.h"
#include "learners/boost/fit/boosting.h"

typedef struct {
    kf_layout layout;
    kf_loss loss;
    const float *base;
    size_t chains, rounds;
    float *const *network; /* [chains][rounds] */
    double inverse_temperature;
    kf_effects effects;
} kf_ensemble;

/* Copies the best rounds out, rounded as the file will hold them. If no round helped, the first is
 * kept with outputs of 0: the memory needs a first layer, and an update something to retrain. */
kf_status kf_ensemble_of(const kf_boosting *boosting, double inverse_temperature, kf_arena *arena,
                         kf_error *error, kf_ensemble *ensemble);

kf_status kf_ensemble_copy(const kf_ensemble *from, kf_arena *arena, kf_error *error,
                           kf_ensemble *to);

size_t kf_ensemble_scratch_bytes(const kf_ensemble *ensemble);

/* The fast layer reads the last hidden layer of two networks: up to so many units of each. */
enum { KF_TAPS = 2, KF_TAPPED_UNITS = KF_FAST_UNITS / KF_TAPS };

/* With only one network, the second is past the end. */
static inline size_t kf_tapped_network(const kf_ensemble *ensemble, size_t tap) {
    return (tap * ensemble->chains * ensemble->rounds + tap) / KF_TAPS;
}

/* All lie in the scratch. */
typedef struct {
    float *positions; /* [count][the grid's features] */
    float *scores;    /* [count][outputs] */
    float *hidden;    /* [count][KF_FAST_UNITS], if asked for */
} kf_activations;

/* Runs up to KF_PREDICT_BLOCK rows, each encoded once for all the networks. `stride` is the cells
 * in a row, which may be more than the ensemble reads. */
kf_activations kf_ensemble_run(const kf_ensemble *ensemble, const double *cells, size_t count,
                               size_t stride, bool with_hidden, void *scratch);

/* As a learner's `predict`. `correction` may be NULL. */
void kf_ensemble_predict(const kf_ensemble *ensemble, const kf_correction *correction,
                         const double *cells, size_t count, size_t stride, void *scratch,
                         double *out);

/* The same for any number of rows, on threads. */
kf_status kf_ensemble_predict_all(const kf_ensemble *ensemble, const kf_correction *correction,
                                  const kf_rows *rows, kf_job *job, double *out);

void kf_ensemble_save(const kf_ensemble *ensemble, kf_writer *out);
kf_status kf_ensemble_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                           kf_ensemble *ensemble);

#endif
