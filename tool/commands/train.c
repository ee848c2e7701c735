#include <stdlib.h>

#include "chunks.h"
#include "fail.h"
#include "models.h"
#include "progress.h"
#include "summary.h"

static void print_summary(const arguments *args, const json_t *report) {
    char *rows = format_text("%s", rows_at(report, "rows").text);
    if (option(args, "chunk-rows"))
        append_text(&rows, ", in %s", counted(number_at(report, "chunks"), "chunk", "chunks").text);
    if (number_at(report, "rows_skipped") > 0)
        append_text(&rows, ", and skipped %s", whole(number_at(report, "rows_skipped")).text);
    print_line(stdout, "Trained %s on %s.", option(args, "output"), rows);
    free(rows);
    print_blank_line();
    print_schema(report, A_FEW_NAMES);
    print_networks(report);
    const json_t *scores = json_object_get(report, "held_back");
    if (!json_is_object(scores))
        return;
    const char *held = json_is_object(json_object_get(report, "series"))
                           ? "held back from training, and predicted without history"
                           : "held back from training";
    print_heading("On %s %s:", rows_at(scores, "rows").text,
                  option(args, "valid") ? "of the validation file" : held);
    print_scores(&scores, NULL, 1);
}

static int train(const arguments *args) {
    size_t chunk_rows = option_count(args, "chunk-rows", 1, READER_ALL_ROWS - 1);
    kf_settings *settings = settings_from(args);
    data *source = data_open(args, args->operands[0]);
    data_start(source, chunk_rows ? chunk_rows : READER_ALL_ROWS);
    settings_for_data(settings, args, source);
    data *valid = data_load_beside(source, args, option(args, "valid"));

    kf_model *model;
    char *text;
    check(kf_train(source->table, data_table(valid), settings, run_with_bar(), &model, &text,
                   &failure));
    json_t *report = parse_report(text);
    data_tell_omissions(source, report);
    if (chunk_rows)
        learn_other_chunks(&model, report, source, chunk_rows, data_table(valid));
    save_model(model, option(args, "output"));
    show_receipt(args, report, print_summary);

    kf_model_free(model);
    data_close(valid);
    data_close(source);
    kf_settings_free(settings);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    TARGET_OPTION,
    {"output", "MODEL", "the model file to write", REQUIRED | WRITES_MODEL},
    {"valid", "DATA", "rows that decide when to stop (default: a share is held back)", READS},
    {"chunk-rows", "N", "learn N rows at a time, so that any length of DATA fits in memory"},
    REPORT_OPTION,
    {0},
};

const command train_command = {
    .name = "train",
    .usage = "DATA --target COL -o MODEL",
    .summary = "Learn to predict one column of a table from the others.",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS,
    .makes_model = true,
    .reads_data = true,
    .run = train,
};
