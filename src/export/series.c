#include "export/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_keys(const void *a, const void *b) {
    const double *ours = ((const kf_exported_series *)a)->key;
    const double *theirs = ((const kf_exported_series *)b)->key;
    size_t k = 0;
    while (k + 1 < KF_MOST_LABELS && ours[k] == theirs[k])
        k++;
    return (ours[k] > theirs[k]) - (ours[k] < theirs[k]);
}

static void sort_series(const kf_history *history, kf_exported_series *series) {
    for (size_t index = 0; index < history->series; index++) {
        series[index].past = kf_history_known(history, index);
        for (size_t k = 0; k < history->panel.keys; k++)
            series[index].key[k] =
                fmax(history->labels[index * history->panel.labels + k], -INFINITY);
    }
    qsort(series, history->series, sizeof *series, by_keys);
}

kf_status kf_tabulate_outlooks(const kf_forecaster *forecaster, kf_arena *arena, kf_error *error,
                               kf_outlooks *outlooks) {
    const kf_history *history = &forecaster->history;
    const kf_panel *panel = &history->panel;
    size_t reach = (size_t)kf_reach(panel), inputs = kf_input_count(panel);
    size_t rows = history->series * reach;
    if (rows > KF_MOST_EXPORTED_ROWS)
        return kf_fail(error, KF_UNSUPPORTED,
                       "this format holds each series' outlook for twice the horizon, and at most "
                       "%d of those; the model has %zu. Export it as slim",
                       KF_MOST_EXPORTED_ROWS, rows);
    *outlooks = (kf_outlooks){forecaster,
                              panel,
                              .count = history->series,
                              .reach = reach,
                              .inputs = inputs,
                              .series = KF_NEW(arena, kf_exported_series, history->series),
                              .frames = KF_NEW(arena, double, KF_FRAME_NUMBERS *rows),
                              .values = kf_alloc(arena, rows, inputs * sizeof(double))};
    KF_TRY(kf_arena_check(arena, error));
    sort_series(history, outlooks->series);
    for (size_t row = 0; row < rows; row++) {
        kf_timeline past = outlooks->series[row / reach].past;
        int32_t ahead = 1 + (int32_t)(row % reach);
        kf_frame frame =
            kf_inputs_of(panel, past, kf_origin(past) + ahead, outlooks->values + row * inputs);
        double numbers[KF_FRAME_NUMBERS] = {frame.centre, frame.scale, frame.floor,
                                            kf_trust_at(&forecaster->trust, ahead, frame.scale)};
        memcpy(outlooks->frames + KF_FRAME_NUMBERS * row, numbers, sizeof numbers);
    }
    return KF_OK;
}
