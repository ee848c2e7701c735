#include <stdlib.h>

#include "fail.h"
#include "models.h"
#include "progress.h"
#include "summary.h"

static void print_parts(const arguments *args, const json_t *parts) {
    grid table = {.columns = 3, .left_columns = 1};
    for (size_t i = 0; i < args->operand_count; i++) {
        const json_t *part = json_array_get(parts, i);
        grid_add(&table, "%s", args->operands[i]);
        grid_add(&table, "%s", rows_at(part, "rows_seen").text);
        grid_add(&table, "%s", counted(number_at(part, "networks"), "network", "networks").text);
    }
    grid_print(&table);
}

static void print_summary(const arguments *args, const json_t *report) {
    print_line(stdout, "Merged %zu models into %s, which stands for %s.", args->operand_count,
               option(args, "output"), rows_at(report, "rows_seen").text);
    print_blank_line();
    print_parts(args, json_object_get(report, "models"));
    print_blank_line();
    print_schema(report, A_FEW_NAMES);
    print_networks(report);
}

static int merge(const arguments *args) {
    size_t count = args->operand_count;
    kf_model **parts = need(calloc(count, sizeof *parts));
    for (size_t i = 0; i < count; i++)
        parts[i] = load_model(args->operands[i]);

    kf_model *merged;
    char *text;
    check(
        kf_merge((const kf_model *const *)parts, count, run_with_bar(), &merged, &text, &failure));
    save_model(merged, option(args, "output"));
    show_receipt(args, parse_report(text), print_summary);

    kf_model_free(merged);
    for (size_t i = 0; i < count; i++)
        kf_model_free(parts[i]);
    free(parts);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"output", "NEW", "the model file to write", REQUIRED | WRITES_MODEL},
    {0},
};

const command merge_command = {
    .name = "merge",
    .usage = "MODEL MODEL... -o NEW",
    .summary = "Join models of one target into one, without their rows.",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .options = OPTIONS,
    .run = merge,
};
