/* What training, updating and merging a forecaster share. */
#ifndef KF_FORECAST_LESSON_H
#define KF_FORECAST_LESSON_H

#include "forecast/examples.h"

typedef struct {
    const kf_fit_input *input; /* the table model's */
    kf_forecaster *made;
    kf_arena *arena; /* of `made` */
    kf_arena scratch;
    kf_timed_rows timed;
    kf_settings settings; /* the history model's, which borrow from the input's */
} kf_lesson;

/* Starts a forecaster that has `past` and any rows of the input as its history, and a history model
 * without a state. Free the scratch afterwards, whatever the result. */
kf_status kf_lesson_start(const kf_history *past, const kf_fit_input *input, kf_predictor table,
                          kf_arena *arena, kf_job *job, kf_lesson *lesson);

/* The input of the history model. `examples` may be NULL. Check the scratch afterwards. */
kf_fit_input kf_history_input(kf_lesson *lesson, const kf_forecast_examples *examples);

/* The most examples that the history model learns at once. */
size_t kf_most_examples(const kf_lesson *lesson);

/* Rows that neither model has learned. */
typedef struct {
    kf_predictor history;
    const double *table;   /* its predictions, by row */
    kf_lookbacks forecast; /* from the origins that the two models had */
    kf_lookbacks drawn;    /* from others, so that the intervals hear of every step ahead */
} kf_exam;

enum { KF_MOST_EXAMINED = 4096 };

/* Moves the trust and the intervals of the lesson's forecaster on from those of `old`, or starts
 * them if that is NULL. */
kf_status kf_examine(kf_lesson *lesson, const kf_forecaster *old, const kf_exam *exam, kf_job *job);

/* A first table has no unlearned rows, so small models learn all but its latest, and are examined
 * on those. */
kf_status kf_run_trial(kf_lesson *lesson, kf_job *job);

#endif
