#include "model/extrapolation.h"

#include <float.h>
#include <math.h>

#include "base/number.h"

enum { COLUMNS_NAMED = 5 };
static const double FAR = 0.25, YEAR = 366 * 86400.0, MOST_DISTANCE = 1e12;

/* The values of a feature that count as inside, and the width of those that were learned. */
typedef struct {
    double low, high, middle, width;
} range;

/* The width is 0 where there is no outside: in a category, a constant, or a part of a date that
 * comes round again. Every forecast is of later dates, so the next few periods count as inside. */
static range range_of(const kf_model *model, size_t feature) {
    size_t column = kf_schema_column_of(model->schema, feature);
    kf_column_kind kind = kf_schema_column_kind(model->schema, column);
    bool is_date =
        kind == KF_COLUMN_DATE && feature == kf_schema_first_feature(model->schema, column);
    if (feature >= model->profile.features || (kind != KF_COLUMN_NUMBER && !is_date))
        return (range){0};
    kf_range seen = kf_range_of(&model->profile, &model->profile.feature[feature]);
    double width = seen.high - seen.low;
    double ahead = is_date ? fmax(width / 2, fmin(4 * width, YEAR)) : 0;
    return (range){seen.low, seen.high + ahead, seen.low + width / 2, width};
}

/* In widths of the range. It is 0 for a missing value. */
static double distance(range inside, double value) {
    double excess = value > inside.high  ? value - inside.high
                    : value < inside.low ? inside.low - value
                                         : 0;
    return excess > 0 ? fmin(excess / inside.width, MOST_DISTANCE) : 0;
}

/* An infinite cell has a notice of its own. */
static bool has_far_value(range inside, const kf_rows *rows, size_t feature) {
    for (size_t i = 0; inside.width > 0 && i < rows->count; i++) {
        double value = kf_cell(rows, i, feature);
        if (distance(inside, value) > FAR && fabs(value) < DBL_MAX)
            return true;
    }
    return false;
}

void kf_notice_far_columns(const kf_model *model, const kf_rows *rows, kf_notices *notices) {
    size_t count = 0;
    for (size_t j = 0; j < rows->features && count <= COLUMNS_NAMED; j++) {
        range inside = range_of(model, j);
        if (!has_far_value(inside, rows, j))
            continue;
        size_t column = kf_schema_column_of(model->schema, j);
        const char *name = kf_schema_column_name(model->schema, column);
        if (++count > COLUMNS_NAMED)
            kf_notice(notices, "Further columns have values far outside those that were learned.");
        else if (kf_schema_column_kind(model->schema, column) == KF_COLUMN_DATE)
            kf_notice(notices, "Column \"%s\" has dates far outside those that were learned.",
                      name);
        else
            kf_notice(notices,
                      "Column \"%s\" has values far outside those that were learned, %s to %s.",
                      name, kf_format_rounded(inside.low, 6).text,
                      kf_format_rounded(inside.high, 6).text);
    }
}

typedef struct {
    const kf_model *model;
    const kf_answers *answers;
    kf_arena scratch;
    uint32_t *outside;  /* some of the rows */
    double *inward;     /* their predictions, with one feature at the middle of its range */
    kf_values *feature; /* of those rows */
    double *distance;   /* of each row: the greatest over its features */
    double *trend;      /* of each row: how far its prediction would go on, at the slopes inside */
} widening;

static kf_status follow_feature(widening *work, size_t feature, kf_job *job) {
    const kf_rows *rows = &work->answers->rows;
    range inside = range_of(work->model, feature);
    kf_rows moved = {0, rows->features, work->feature, .picked = work->outside};
    for (size_t i = 0; inside.width > 0 && i < rows->count; i++)
        if (distance(inside, kf_cell(rows, i, feature)) > 0)
            work->outside[moved.count++] = (uint32_t)kf_row_entry(rows, i);
    if (moved.count == 0)
        return KF_OK;
    work->feature[feature] = (kf_values){(const char *)&inside.middle};
    kf_status status =
        kf_predict_rows(kf_model_predictor(work->model), &moved, NULL, job, work->inward);
    work->feature[feature] = rows->feature[feature];
    for (size_t i = 0, next = 0; status == KF_OK && i < rows->count; i++) {
        double own = distance(inside, kf_cell(rows, i, feature));
        if (own > 0)
            work->trend[i] += 2 * own * fabs(work->answers->predictions[i] - work->inward[next++]);
        work->distance[i] = fmax(work->distance[i], own);
    }
    return status;
}

/* Nothing is known out there. The errors may be larger, and the target may go on at up to twice the
 * slope that it had inside, or turn back as fast. */
static kf_status widen(widening *work, double level, kf_job *job, double *out) {
    const kf_rows *rows = &work->answers->rows;
    work->outside = KF_NEW(&work->scratch, uint32_t, rows->count);
    work->inward = KF_NEW(&work->scratch, double, rows->count);
    work->feature = kf_copy(&work->scratch, rows->feature, rows->features, sizeof *rows->feature);
    work->distance = KF_NEW(&work->scratch, double, rows->count);
    work->trend = KF_NEW(&work->scratch, double, rows->count);
    KF_TRY(kf_arena_check(&work->scratch, job->error));
    for (size_t j = 0; j < rows->features; j++)
        KF_TRY(follow_feature(work, j, job));
    for (size_t i = 0; i < rows->count; i++, out += 3) {
        if (work->distance[i] == 0)
            continue;
        double more = work->distance[i] * (out[2] / 2 - out[1] / 2) + 2 * level * work->trend[i];
        out[1] = fmax(out[1] - more, -DBL_MAX);
        out[2] = fmin(out[2] + more, DBL_MAX);
    }
    return KF_OK;
}

kf_status kf_widen_outside(const kf_model *model, const kf_answers *answers, double level,
                           kf_job *job, double *out) {
    widening work = {model, answers};
    kf_status status = widen(&work, level, job, out);
    kf_arena_free(&work.scratch);
    return status;
}
