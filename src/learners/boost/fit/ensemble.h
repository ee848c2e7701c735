/* A finished set of boosted networks. Its scores are
 *
 *     base + inverse_temperature * the sum of all networks / chains
 *
 * The head adds to them, and kf_loss_predict turns them into predictions. */
#ifndef KF_LEARNERS_BOOST_FIT_ENSEMBLE_H
#define KF_LEARNERS_BOOST_FIT_ENSEMBLE_H

#include "head/terms.h"
#include "learners/boost/fit/boosting.h"

typedef struct {
    kf_layout layout;
    kf_loss loss;
    const float *base;
    size_t chains, rounds;
    float *const *network; /* [chains][rounds] */
    double inverse_temperature;
} kf_ensemble;

/* Copies the best rounds out, rounded as the file will hold them. If no round helped, the first is
 * kept with outputs of 0: the memory needs a first layer, and an update something to retrain. */
kf_status kf_ensemble_of(const kf_boosting *boosting, double inverse_temperature, kf_arena *arena,
                         kf_error *error, kf_ensemble *ensemble);

kf_status kf_ensemble_copy(const kf_ensemble *from, kf_arena *arena, kf_error *error,
                           kf_ensemble *to);

static inline kf_basis kf_basis_of(const kf_ensemble *ensemble) {
    return (kf_basis){ensemble->loss, ensemble->layout.grid, ensemble->base};
}

/* The head reads the last hidden layer of two networks: up to so many units of each. */
enum { KF_TAPS = 2, KF_TAPPED_UNITS = KF_HEAD_UNITS / KF_TAPS };

/* With only one network, the second is past the end. */
static inline size_t kf_tapped_network(const kf_ensemble *ensemble, size_t tap) {
    return (tap * ensemble->chains * ensemble->rounds + tap) / KF_TAPS;
}

/* As a learner's. A row has so many `features`, which may be more than the ensemble reads. */
size_t kf_ensemble_scratch_bytes(const kf_ensemble *ensemble, size_t features);
void kf_ensemble_predict(const kf_ensemble *ensemble, const kf_head *head, const double *cells,
                         size_t count, size_t features, void *scratch, double *out);

/* The same for any number of rows, on threads. */
kf_status kf_ensemble_predict_all(const kf_ensemble *ensemble, const kf_head *head,
                                  const kf_rows *rows, kf_job *job, double *out);

/* The networks' scores for `rows`, on threads. The last rows are not run again if `tail`, which may
 * be NULL, has them already. */
kf_status kf_ensemble_score(const kf_ensemble *ensemble, const kf_rows *rows,
                            const kf_scored_rows *tail, kf_arena *arena, kf_job *job,
                            kf_scored_rows *scored);

void kf_ensemble_save(const kf_ensemble *ensemble, kf_writer *out);
kf_status kf_ensemble_load(kf_reader *in, const kf_shape *shape, kf_arena *arena, kf_error *error,
                           kf_ensemble *ensemble);

#endif
