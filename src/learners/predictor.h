/* Predicting and scoring rows that have been read already, with any learner's state. */
#ifndef KF_LEARNERS_PREDICTOR_H
#define KF_LEARNERS_PREDICTOR_H

#include "learners/learner.h"
#include "metrics/scores.h"

/* All that predicting takes. It borrows, and need not belong to a model. */
typedef struct {
    const kf_learner *learner;
    const void *state;
    const kf_shape *shape;
    kf_bounds bounds;
} kf_predictor;

void kf_keep_within(kf_bounds bounds, double *values, size_t count);

/* As the learner's `predict`. */
void kf_predict_cells(kf_predictor predictor, const double *cells, size_t count, void *scratch,
                      double *out);

/* As the learner's `uncertainty`, or 0 if it has none. */
static inline double kf_uncertainty(kf_predictor predictor, const double *cells,
                                    double prediction) {
    bool knows = predictor.learner && predictor.learner->uncertainty;
    return knows ? predictor.learner->uncertainty(predictor.state, cells, prediction) : 0;
}

/* What one thread needs to predict. */
typedef struct {
    double *cells; /* KF_PREDICT_BLOCK x features */
    void *scratch;
} kf_predict_buffers;

/* Check the arena afterwards. */
kf_predict_buffers kf_predict_buffers_new(kf_predictor predictor, kf_arena *arena);

/* Writes count x outputs numbers. The rows may come from a shape that has grown since: later
 * features are left out, and later categories are unseen. `buffers`, unless NULL, saves the first
 * thread an allocation. */
kf_status kf_predict_rows(kf_predictor predictor, const kf_rows *rows,
                          const kf_predict_buffers *buffers, kf_job *job, double *out);

/* Labelled rows beside their predictions. */
typedef struct {
    kf_rows rows;
    const double *predictions;
    size_t outputs;
    kf_predictor predictor; /* that gave them, if it was a whole state; else {0} */
    const void *scored;     /* for kf_fit_input, or NULL */
} kf_answers;

/* Predicts `rows` into `arena`. */
kf_status kf_answer(kf_predictor predictor, const kf_rows *rows, kf_arena *arena, kf_job *job,
                    kf_answers *answers);

/* The same for a batch that the predictor's state is about to learn. */
kf_status kf_answer_batch(kf_predictor predictor, const kf_rows *rows, kf_arena *arena, kf_job *job,
                          kf_answers *answers);

void kf_answers_score(const kf_answers *answers, kf_scores *scores);

/* NaN without rows. */
double kf_answers_error(const kf_answers *answers, kf_metric metric);

#endif
