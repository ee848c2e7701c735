/* A history in a model file. docs/format.md specifies it. */
#include <math.h>

#include "cells/dates.h"
#include "history/history.h"
#include "settings/settings.h"

size_t kf_history_bytes(const kf_history *history) {
    return history->series * (sizeof(uint32_t) + history->panel.labels * sizeof(double)) +
           history->start[history->series] * sizeof(kf_point);
}

static void save_panel(const kf_panel *panel, kf_writer *out) {
    kf_write_u32(out, panel->time);
    kf_calendar_save(&panel->calendar, out);
    kf_write_u32(out, (uint32_t)panel->horizon);
    kf_write_f64(out, panel->unit);
    kf_write_u32(out, (uint32_t)panel->keys);
    kf_write_u32(out, (uint32_t)panel->labels);
    kf_write(out, panel->label, panel->labels * sizeof *panel->label);
}

void kf_history_save(const kf_history *history, kf_writer *out) {
    save_panel(&history->panel, out);
    kf_write_u32(out, (uint32_t)history->series);
    for (size_t series = 0; series < history->series; series++)
        kf_write_u32(out, (uint32_t)kf_history_of(history, series).count);
    kf_write(out, history->labels, history->series * history->panel.labels * sizeof(double));
    kf_write(out, history->point, history->start[history->series] * sizeof(kf_point));
}

static bool can_be_time(const kf_panel *panel, const kf_shape *shape) {
    if (panel->time >= shape->features || shape->feature[panel->time].categorical)
        return false;
    size_t month = (size_t)panel->time + KF_DATE_MONTH;
    return panel->calendar.is_date == (month < shape->features && shape->feature[month].is_month);
}

static kf_panel load_panel(kf_reader *in, const kf_shape *shape) {
    kf_panel panel = {.time = kf_read_u32(in)};
    panel.calendar = kf_calendar_load(in);
    panel.horizon = kf_read_u32(in);
    panel.unit = kf_read_f64(in);
    panel.keys = kf_read_u32(in);
    panel.labels = kf_read_u32(in);
    kf_expect(in, can_be_time(&panel, shape) && panel.horizon >= 1 &&
                      panel.horizon <= KF_LONGEST_HORIZON && panel.unit > 0 &&
                      panel.keys <= panel.labels && panel.labels <= KF_MOST_LABELS);
    for (size_t k = 0; !in->damaged && k < panel.labels; k++) {
        panel.label[k] = kf_read_u32(in);
        kf_expect(in, panel.label[k] < shape->features);
    }
    return panel;
}

static bool is_cell_of(const kf_feature *feature, double value) {
    if (isnan(value) || !feature->categorical)
        return !isinf(value);
    return value >= KF_UNSEEN && value < feature->categories && value == floor(value);
}

static bool is_sound(const kf_history *history, const kf_shape *shape, size_t series) {
    const kf_panel *panel = &history->panel;
    kf_timeline own = kf_history_of(history, series);
    bool sound = own.count > 0;
    for (size_t k = 0; k < panel->labels; k++)
        sound = sound && is_cell_of(&shape->feature[panel->label[k]],
                                    history->labels[series * panel->labels + k]);
    for (const kf_point *point = own.point; point < own.point + own.count; point++)
        sound = sound && isfinite(point->value) && point->step <= KF_FURTHEST_STEP &&
                point->step > (point == own.point ? -KF_FURTHEST_STEP - 1 : point[-1].step);
    return sound;
}

kf_history kf_history_load(kf_reader *in, const kf_shape *shape, kf_arena *arena) {
    kf_history history = {load_panel(in, shape)};
    history.series = kf_read_count(in, sizeof(uint32_t) + sizeof(kf_point));
    history.start = KF_NEW(arena, size_t, history.series + 1);
    if (!history.start || !kf_expect(in, history.series > 0 && history.series <= KF_MOST_SERIES))
        return history;
    for (size_t series = 0; series < history.series; series++)
        history.start[series + 1] = history.start[series] + kf_read_u32(in);
    history.labels =
        kf_read_array(in, arena, history.series * history.panel.labels, sizeof(double));
    history.point = kf_read_array(in, arena, history.start[history.series], sizeof(kf_point));
    if (!history.labels || !history.point)
        return history;
    for (size_t series = 0; series < history.series; series++)
        kf_expect(in, is_sound(&history, shape, series));
    if (!in->damaged)
        kf_expect(in, kf_history_index(&history, arena));
    return history;
}
