#include <stdlib.h>

#include "fail.h"
#include "output.h"
#include "progress.h"
#include "signals.h"
#include "summary.h"

static void print_summary(const arguments *args, const json_t *report) {
    const char *model = args->operands[0];
    print_line(stdout, "Rolled %s back by %s.", model,
               counted(number_at(report, "steps"), "update", "updates").text);
    print_blank_line();
    print_field("seen", "%s, in %s", rows_at(report, "rows_seen").text,
                counted(number_at(report, "batches_seen"), "batch", "batches").text);
    print_pending(report);
    print_field("versions", "%s left",
                counted(number_at(report, "versions_left"), "earlier one", "earlier ones").text);
}

static int rollback(const arguments *args) {
    size_t steps = option(args, "steps") ? option_count(args, "steps", 1, SIZE_MAX) : 1;
    char *text;
    defer_interrupts();
    check(kf_rollback(args->operands[0], steps, run_with_bar(), &text, &failure));
    model_was_saved(args->operands[0]);
    show_receipt(args, parse_report(text), print_summary);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    {"steps", "N", "how many updates to undo (default: 1)"},
    {0},
};

const command rollback_command = {
    .name = "rollback",
    .usage = "MODEL [--steps N]",
    .summary = "Undo the last updates of a model file.",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS,
    .run = rollback,
};
