#include "model/series.h"

const char *kf_topic_name(size_t topic) {
    static const char *const NAMES[KF_TOPICS] = {"recent level", "season", "trend"};
    return NAMES[topic];
}

void kf_announce_series(const kf_model *model, kf_notices *notices) {
    const kf_history *history = &model->forecaster->history;
    const kf_panel *panel = &history->panel;
    kf_writer keys = {0};
    for (size_t k = 0; k < panel->keys; k++)
        kf_print(&keys, "%s\"%s\"",
                 k == 0                ? ", by "
                 : k + 1 < panel->keys ? ", "
                                       : " and ",
                 kf_column_name_of(model->schema, panel->label[k]));
    kf_notice(
        notices,
        "The rows are %zu series over \"%s\"%s. The next %s %s forecast from history. To turn "
        "that off, set series to none.",
        history->series, kf_column_name_of(model->schema, panel->time),
        keys.bytes ? (const char *)keys.bytes : "",
        kf_describe_steps(&panel->calendar, panel->horizon).text,
        panel->horizon == 1 ? "is" : "are");
    if (notices)
        notices->sentences.failed |= keys.failed;
    kf_writer_free(&keys);
}

static void describe_panel(const kf_schema *schema, const kf_panel *panel, kf_json *json) {
    kf_json_array(json, "columns");
    for (size_t k = 0; k < panel->keys; k++)
        kf_json_text(json, NULL, kf_column_name_of(schema, panel->label[k]));
    kf_json_end_array(json);
    kf_json_text(json, "time", kf_column_name_of(schema, panel->time));
    kf_json_number(json, "horizon", (double)panel->horizon);
    kf_json_text(json, "horizon_in_words",
                 kf_describe_steps(&panel->calendar, panel->horizon).text);
    kf_seasons seasons = kf_seasons_of(&panel->calendar);
    kf_json_array(json, "seasons");
    for (size_t s = 0; s < KF_SEASONS && seasons.length[s]; s++)
        kf_json_number(json, NULL, (double)seasons.length[s]);
    kf_json_end_array(json);
    kf_json_number(json, "depth", (double)kf_history_depth(panel));
}

static void describe_trust(const kf_forecaster *forecaster, const char *name, double scale,
                           kf_json *json) {
    kf_json_array(json, name);
    for (int32_t ahead = 1; ahead <= kf_reach(&forecaster->history.panel); ahead++)
        kf_json_number(json, NULL, kf_trust_at(&forecaster->trust, ahead, scale));
    kf_json_end_array(json);
}

void kf_describe_series(const kf_model *model, kf_json *json) {
    if (!model->forecaster) {
        kf_json_raw(json, "series", "null");
        return;
    }
    const kf_history *history = &model->forecaster->history;
    kf_json_object(json, "series");
    kf_json_number(json, "count", (double)history->series);
    describe_panel(model->schema, &history->panel, json);
    kf_json_text(json, "latest", kf_spell_step(&history->panel.calendar, history->present).text);
    kf_json_number(json, "bytes", (double)kf_history_bytes(history));
    describe_trust(model->forecaster, "trust", 0, json);
    describe_trust(model->forecaster, "trust_if_large", INFINITY, json);
    kf_json_array(json, "topics");
    for (size_t topic = 0; topic < KF_TOPICS; topic++)
        kf_json_text(json, NULL, kf_topic_name(topic));
    kf_json_end_array(json);
    kf_json_end_object(json);
}
