#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fail.h"
#include "models.h"
#include "output.h"
#include "paths.h"
#include "progress.h"
#include "report/monitoring.h"
#include "signals.h"
#include "summary.h"

static bool action_is(const json_t *report, const char *action) {
    return strcmp(text_at(report, "action"), action) == 0;
}

static bool is_in_place(const arguments *args) {
    return !option(args, "output") || same_file(option(args, "output"), args->operands[0]);
}

static const char *destination(const arguments *args) {
    return is_in_place(args) ? args->operands[0] : option(args, "output");
}

static void print_headline(const arguments *args, const json_t *report) {
    const char *model = args->operands[0];
    figure rows = args->operands[1] ? rows_at(report, "rows") : (figure){"its pending rows"};
    if (action_is(report, "duplicate") && number_at(report, "rows") == 0)
        print_line(stdout, "Skipped this batch, all of whose keys %s has learned before.", model);
    else if (action_is(report, "duplicate"))
        print_line(stdout,
                   "Skipped this batch, which %s has learned before. --force learns it again.",
                   model);
    else if (action_is(report, "refused"))
        print_line(stdout, "Refused this batch. %s is unchanged.", model);
    else if (!args->operands[1] && action_is(report, "kept"))
        print_line(stdout, "%s has nothing for its networks to learn.", model);
    else if (number_at(report, "rows") == 0 && number_at(report, "rows_observed") > 0)
        print_line(stdout, "%s %s, and had no label to learn.",
                   option(args, "dry-run") ? "Would have observed" : "Observed",
                   rows_at(report, "rows_observed").text);
    else if (option(args, "dry-run"))
        print_line(stdout, "Would update %s with %s. Nothing was written.", model, rows.text);
    else if (is_in_place(args))
        print_line(stdout, "Updated %s with %s.", model, rows.text);
    else
        print_line(stdout, "Updated %s with %s, into %s.", model, rows.text, destination(args));
}

static void print_errors(const json_t *report) {
    const char *metric = text_at(report, "metric"), *name = metric_name(metric);
    double before = number_at(report, "before"), after = number_at(report, "after");
    if (!isnan(before))
        print_field("before", "%s %s on the batch", name, metric_value(metric, before).text);
    if (!isnan(after))
        print_field("after", "%s %s on a share of it that was held back", name,
                    metric_value(metric, after).text);
    const json_t *checked = json_object_get(report, "check");
    if (json_is_object(checked))
        print_field("check", "%s %s before and %s after, on %s", name,
                    metric_value(metric, number_at(checked, "before")).text,
                    metric_value(metric, number_at(checked, "after")).text,
                    rows_at(checked, "rows").text);
}

/* The score is shown where it says more than the error has. */
static void print_score(const json_t *report) {
    const json_t *score = json_object_get(report, "score");
    const char *metric = text_at(score, "metric"), *name = metric_name(metric);
    if (!isnan(number_at(score, "running")))
        print_field("lately", "%s %s on about the last 1,000 rows, before they were learned", name,
                    metric_value(metric, number_at(score, "running")).text);
    if (strcmp(metric, text_at(report, "metric")) != 0 && !isnan(number_at(score, "check_after")))
        print_field("check", "%s %s before and %s after", name,
                    metric_value(metric, number_at(score, "check_before")).text,
                    metric_value(metric, number_at(score, "check_after")).text);
}

static void print_any(const char *label, const json_t *report, const char *key) {
    if (length_at(report, key) == 0)
        return;
    char *names = join_names(json_object_get(report, key), A_FEW_NAMES);
    print_field(label, "%s", names);
    free(names);
}

static void print_changes(const json_t *report) {
    print_any("new classes", report, "new_classes");
    if (number_at(report, "rows_observed") > 0)
        print_field("observed", "%s, whose labels are yet to come",
                    rows_at(report, "rows_observed").text);
    if (number_at(report, "rows_corrected") > 0)
        print_field("corrected", "%s", rows_at(report, "rows_corrected").text);
    if (number_at(report, "forgotten") > 0)
        print_field("forgotten", "%s of the past", percent(number_at(report, "forgotten")).text);
    if (json_is_true(json_object_get(report, "fell_back")))
        print_field("fell back", "on a past that had been set aside");
    bool distilled = json_is_true(json_object_get(report, "distilled"));
    print_field("networks", "%s%s; there are %s", text_at(report, "action"),
                distilled ? " and distilled" : "", whole(number_at(report, "networks")).text);
    print_field("seen", "%s in all", rows_at(report, "rows_seen").text);
    print_pending(report);
    print_threshold(report);
}

static void print_summary(const arguments *args, const json_t *report) {
    print_headline(args, report);
    if (action_is(report, "duplicate"))
        return;
    print_blank_line();
    print_errors(report);
    print_score(report);
    print_any("drifted", report, "drifted_columns");
    if (!action_is(report, "refused"))
        print_changes(report);
}

/* A duplicate batch still gives the new file, for whatever comes next in a script. */
static kf_status update_copy(const arguments *args, const kf_table *batch,
                             const kf_update_options *options, char **text) {
    kf_model *model = load_model(args->operands[0]), *updated;
    kf_status status = kf_update(model, batch, options, run_with_bar(), &updated, text, &failure);
    if (status == KF_OK && !options->dry_run)
        save_model(updated ? updated : model, destination(args));
    kf_model_free(updated);
    kf_model_free(model);
    return status;
}

static kf_status update_in_place(const arguments *args, const kf_table *batch,
                                 const kf_update_options *options, char **text) {
    defer_interrupts();
    return kf_update_file(args->operands[0], batch, options, run_with_bar(), text, &failure);
}

static void print_refusal(const json_t *report) {
    const char *cause = text_at(json_object_get(report, "refusal"), "message");
    print_line(stderr, "keepfit: update refused: %s%s", cause, full_stop_for(cause));
    if (*failure.remedy_name)
        print_line(stderr, "         %s, pass --set %s=%s.", failure.remedy, failure.remedy_name,
                   failure.remedy_value);
    else
        print_line(stderr, "         If the batch is sound, pass --force.");
}

/* A model that cannot be loaded is left for the update to explain. A pipe can be read only once. */
static void name_key_of(const char *path) {
    struct stat file;
    kf_model *model = NULL;
    char *text;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
        kf_model_load(path, &model, NULL) == KF_OK &&
        kf_model_describe(model, &text, NULL) == KF_OK) {
        json_t *description = parse_report(text);
        data_name_key(
            json_string_value(json_object_get(json_object_get(description, "settings"), "key")));
        json_decref(description);
    }
    kf_model_free(model);
}

static int update(const arguments *args) {
    if (!args->operands[1] && !option(args, "flush"))
        die_usage("update needs DATA, unless it is given --flush.");
    if (args->operands[1])
        name_key_of(args->operands[0]);
    kf_settings *settings = settings_from(args);
    data *batch = data_load(args, args->operands[1]);
    data *check_rows = data_load(args, option(args, "check"));
    char *source = batch ? visible_text(batch->name) : NULL;
    kf_update_options options = {.size = sizeof options,
                                 .settings = settings,
                                 .check = data_table(check_rows),
                                 .force = option(args, "force") != NULL,
                                 .dry_run = option(args, "dry-run") != NULL,
                                 .flush = option(args, "flush") != NULL,
                                 .source = source};
    char *text;
    kf_status status = is_in_place(args) ? update_in_place(args, data_table(batch), &options, &text)
                                         : update_copy(args, data_table(batch), &options, &text);
    if (status != KF_REFUSED)
        check(status);
    json_t *report = parse_report(text);
    data_tell_omissions(batch, report);
    if (status == KF_REFUSED)
        print_refusal(report);
    else if (!options.dry_run && !action_is(report, "duplicate"))
        model_was_saved(destination(args));
    if (option(args, "report"))
        write_monitoring_page(args, is_in_place(args) && !options.dry_run ? NULL : report);
    show_receipt(args, report, print_summary);

    free(source);
    data_close(check_rows);
    data_close(batch);
    kf_settings_free(settings);
    return status == KF_REFUSED ? EXIT_REFUSED : EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"output", "NEW", "write a new model file (default: replace MODEL)", WRITES_MODEL | IN_PLACE},
    {"check", "DATA", "refuse the update if the error on these rows gets worse", READS},
    {"dry-run", NULL, "only report what would happen"},
    {"force", NULL, "never refuse a batch, or skip one as a duplicate"},
    {"flush", NULL, "leave no row pending in the model; DATA is then optional"},
    MONITORING_OPTION,
    {0},
};

const command update_command = {
    .name = "update",
    .usage = "MODEL [DATA] [-o NEW]",
    .summary = "Learn a new batch, without the old rows.",
    .least_operands = 1,
    .most_operands = 2,
    .options = OPTIONS,
    .makes_model = true,
    .reads_data = true,
    .reads_model = true,
    .run = update,
};
