/* Finding the series in a first table, as the settings `series`, `time` and `horizon` say. */
#ifndef KF_HISTORY_PANEL_H
#define KF_HISTORY_PANEL_H

#include "history/history.h"
#include "schema/schema.h"

/* `found` is false if the rows are no series and the settings do not insist. Otherwise the three
 * settings are filled in. */
kf_status kf_find_panel(const kf_schema *schema, const kf_rows *rows, kf_settings *settings,
                        kf_job *job, kf_panel *panel, bool *found);

/* The name of the column of a feature, such as the panel's time or one of its labels. */
static inline const char *kf_column_name_of(const kf_schema *schema, size_t feature) {
    return kf_schema_column_name(schema, kf_schema_column_of(schema, feature));
}

/* Adds "labels" to an open object: the text of each key of one series. */
void kf_write_series_labels(const kf_schema *schema, const kf_history *history, size_t series,
                            kf_json *json);

#endif
