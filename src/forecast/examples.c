#include "forecast/examples.h"

#include <math.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/sort.h"

enum { EXAMPLES_PER_TASK = 1024, STRETCHES = 24 };

/* The age, in horizons, at which a row is half as likely to be drawn as the latest. */
static const double HALF_AGE = 4;

static kf_timeline past_of(const kf_timed_rows *timed, kf_lookback lookback) {
    kf_timeline whole = kf_history_of(&timed->history, timed->places[lookback.row].series);
    return kf_timeline_until(whole, lookback.origin);
}

bool kf_can_look_back(const kf_timed_rows *timed, kf_lookback lookback) {
    kf_timeline past = past_of(timed, lookback);
    return past.count > 0 &&
           timed->places[lookback.row].step - kf_origin(past) <= kf_reach(&timed->history.panel);
}

/* ---- Drawing origins ------------------------------------------------------------------------ */

static double recency(const kf_timed_rows *timed, uint32_t row) {
    double age = fmax((double)timed->history.present - timed->places[row].step, 0);
    return 1 / (1 + age / (HALF_AGE * (double)timed->history.panel.horizon));
}

/* A step within the horizon is drawn this many times as often as one beyond it. */
static const double NEARER = 3;

/* Origins that are evenly spread over the steps for which the row has a past. */
static size_t draw_for_row(const kf_timed_rows *timed, uint32_t row, size_t count,
                           kf_random *random, kf_lookback *drawn) {
    const kf_panel *panel = &timed->history.panel;
    kf_place place = timed->places[row];
    int32_t age = place.step - kf_history_of(&timed->history, place.series).point->step;
    double steps = fmin(age, kf_reach(panel)), near = fmin(steps, (double)panel->horizon);
    double offset = kf_random_uniform(random);
    size_t kept = 0;
    for (size_t k = 0; age > 0 && k < count; k++) {
        double at = ((double)k + offset) / (double)count * (near + (steps - near) / NEARER);
        int32_t ahead = 1 + (int32_t)(at < near ? at : near + (at - near) * NEARER);
        drawn[kept] = (kf_lookback){row, place.step - ahead};
        bool is_new = kept == 0 || drawn[kept].origin != drawn[kept - 1].origin;
        kept += is_new && kf_can_look_back(timed, drawn[kept]);
    }
    return kept;
}

kf_lookbacks kf_draw_origins(const kf_timed_rows *timed, kf_chosen_rows chosen, size_t most,
                             uint64_t seed, kf_arena *arena) {
    kf_lookback *lookback =
        KF_NEW(arena, kf_lookback, kf_least(most, chosen.count * KF_MOST_ORIGINS));
    double total = 0;
    for (size_t i = 0; i < chosen.count; i++)
        total += recency(timed, chosen.row[i]);
    kf_random random = {seed};
    size_t drawn = 0;
    for (size_t i = 0; lookback && i < chosen.count; i++) {
        double due = fmin((double)most * recency(timed, chosen.row[i]) / total, KF_MOST_ORIGINS);
        size_t origins = kf_least((size_t)(due + kf_random_uniform(&random)), KF_MOST_ORIGINS);
        if (origins > 0)
            drawn += draw_for_row(timed, chosen.row[i], kf_least(origins, most - drawn), &random,
                                  lookback + drawn);
    }
    return (kf_lookbacks){lookback, drawn};
}

/* ---- Making examples ------------------------------------------------------------------------ */

typedef struct {
    const kf_history_model *model;
    const kf_timed_rows *timed;
    kf_lookbacks lookbacks;
    double *cells; /* a row for each worker */
    double *features, *target, *weight;
    kf_frame *frame;
} making;

static int32_t step_of(const making *work, size_t example) {
    return work->timed->places[work->lookbacks.lookback[example].row].step;
}

/* Until a series has been through a season, that season is all error. It would drown the rest. */
static double maturity(const kf_panel *panel, kf_timeline past) {
    size_t season = kf_most(kf_seasons_of(&panel->calendar).length[0], 2);
    return pow(fmin((double)past.count / (double)season, 1), 2);
}

static kf_status make_some(void *context, size_t index, size_t worker, kf_job *job) {
    const making *work = context;
    const kf_rows *rows = work->timed->rows;
    const kf_panel *panel = &work->timed->history.panel;
    const kf_shape *shape = &work->model->shape;
    double *cells = work->cells + worker * rows->features;
    size_t end = kf_least((index + 1) * EXAMPLES_PER_TASK, work->lookbacks.count);
    for (size_t i = index * EXAMPLES_PER_TASK; i < end; i++) {
        kf_lookback lookback = work->lookbacks.lookback[i];
        kf_rows_gather(rows, lookback.row, 1, cells);
        double *features = work->features + i * shape->features;
        kf_show_cells(panel, shape, cells, features);
        kf_timeline past = past_of(work->timed, lookback);
        work->frame[i] = kf_inputs_of(panel, past, step_of(work, i), features);
        work->target[i] =
            kf_history_target(work->model, work->frame[i], kf_target(rows, lookback.row));
        work->weight[i] = kf_weight(rows, lookback.row) * maturity(panel, past);
    }
    return kf_poll(job);
}

/* The stretches have about equally many examples, and never split a step. Examples of too few
 * steps for that are held back by their rows. Check the arena afterwards. */
static uint32_t *find_stretches(const making *work, kf_arena *arena) {
    size_t count = work->lookbacks.count, cuts = 0;
    double *steps = KF_NEW(arena, double, count), cut[STRETCHES];
    uint32_t *stretch = KF_NEW(arena, uint32_t, count), first[STRETCHES] = {0};
    if (!steps || !stretch || count == 0)
        return stretch;
    for (size_t i = 0; i < count; i++)
        steps[i] = step_of(work, i);
    kf_sort(steps, count);
    for (size_t k = 1; k < STRETCHES; k++)
        if (steps[k * count / STRETCHES] > (cuts ? cut[cuts - 1] : steps[0]))
            cut[cuts++] = steps[k * count / STRETCHES];
    for (uint32_t i = 0; i < count; i++) {
        size_t k = 0;
        while (k < cuts && step_of(work, i) >= cut[k])
            k++;
        first[k] = first[k] ? first[k] : i + 1;
        bool has_same_row =
            i > 0 && work->lookbacks.lookback[i].row == work->lookbacks.lookback[i - 1].row;
        stretch[i] = cuts >= STRETCHES / 2 ? first[k] - 1 : has_same_row ? stretch[i - 1] : i;
    }
    return stretch;
}

kf_status kf_make_examples(const kf_history_model *model, const kf_timed_rows *timed,
                           kf_lookbacks lookbacks, kf_arena *arena, kf_job *job,
                           kf_forecast_examples *examples) {
    size_t count = lookbacks.count, width = model->shape.features;
    making work = {
        model,
        timed,
        lookbacks,
        kf_alloc(arena, (size_t)job->run.threads, timed->rows->features * sizeof(double)),
        kf_alloc(arena, count, width * sizeof(double)),
        KF_NEW(arena, double, count),
        KF_NEW(arena, double, count),
        KF_NEW(arena, kf_frame, count)};
    *examples = (kf_forecast_examples){kf_rows_of_matrix(work.features, count, width, arena),
                                       work.frame, find_stretches(&work, arena)};
    examples->rows.target = work.target;
    examples->rows.weight = work.weight;
    KF_TRY(kf_arena_check(arena, job->error));
    return kf_parallel(job, kf_blocks(count, EXAMPLES_PER_TASK), make_some, &work);
}
