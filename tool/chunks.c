#include "chunks.h"

#include "fail.h"
#include "models.h"
#include "progress.h"
#include "result.h"

static void add_to(json_t *report, const char *key, double more) {
    json_object_set_new(report, key, json_integer((json_int_t)(number_at(report, key) + more)));
}

/* The bar follows the file, and not each chunk in turn. */
static int show_file_progress(void *source, const char *stage, double fraction) {
    (void)stage;
    double of_file = reader_progress(((const data *)source)->in);
    progress_show(of_file > 0 ? "learning chunks" : "learning a chunk",
                  of_file > 0 ? of_file : fraction);
    return 0;
}

/* An update with nothing to learn gives no model. */
static void replace(kf_model **model, kf_model *updated) {
    if (!updated)
        return;
    kf_model_free(*model);
    *model = updated;
}

static void learn_chunk(kf_model **model, json_t *report, data *source) {
    kf_update_options options = {.size = sizeof options, .force = true};
    kf_run run = *run_without_bar();
    run.progress = show_file_progress;
    run.user = source;
    kf_model *updated;
    char *text;
    check(kf_update(*model, source->table, &options, &run, &updated, &text, &failure));
    replace(model, updated);

    json_t *update = parse_report(text);
    data_tell_omissions(source, update);
    add_to(report, "chunks", 1);
    add_to(report, "rows", number_at(update, "rows"));
    add_to(report, "rows_skipped", number_at(update, "rows_skipped"));
    json_object_set(report, "curves", json_object_get(update, "curves"));
    json_decref(update);
}

/* A trained model holds no real rows, however small its last chunk was. */
static void flush(kf_model **model) {
    kf_update_options options = {.size = sizeof options, .force = true, .flush = true};
    kf_model *flushed;
    check(kf_update(*model, NULL, &options, run_without_bar(), &flushed, NULL, &failure));
    replace(model, flushed);
}

static json_t *scores_on(const kf_model *model, const kf_table *table) {
    kf_scorer *scorer;
    char *text;
    check(kf_scorer_new(model, &scorer, &failure));
    check(kf_scorer_add(scorer, table, run_without_bar(), &failure));
    check(kf_scorer_report(scorer, &text, &failure));
    kf_scorer_free(scorer);
    return parse_report(text);
}

/* The classes, the networks and the scores of the first chunk are out of date. */
static void describe_last_model(const kf_model *model, json_t *report, const kf_table *valid) {
    json_t *description = describe_model(model);
    json_object_update_existing(report, description);
    json_decref(description);
    json_object_set_new(report, "held_back", valid ? scores_on(model, valid) : json_null());
}

void learn_other_chunks(kf_model **model, json_t *report, data *source, size_t chunk_rows,
                        const kf_table *valid) {
    tell_notices(report);
    json_object_set_new(report, "chunks", json_integer(1));
    while (data_next(source, chunk_rows))
        learn_chunk(model, report, source);
    flush(model);
    if (number_at(report, "chunks") > 1)
        describe_last_model(*model, report, valid);
}
