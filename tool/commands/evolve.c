#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "fail.h"
#include "models.h"
#include "output.h"
#include "progress.h"
#include "summary.h"

static const double USUAL_MINUTES = 10, MOST_MINUTES = 1e6;

typedef struct {
    size_t generations; /* to reach; 0: any number */
    double seconds;     /* for this run; 0: any time */
    double started;
    size_t done;
    char *stage; /* for the progress bar */
} budget;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static budget budget_from(const arguments *args) {
    size_t generations = option_count(args, "generations", 1, UINT32_MAX);
    double minutes = option_number(args, "minutes", 0, MOST_MINUTES);
    if (generations == 0 && minutes == 0)
        minutes = USUAL_MINUTES;
    return (budget){generations, 60 * minutes, seconds_now()};
}

/* The share that is spent, with a `fraction` of the next generation done. */
static double spent(const budget *plan, double fraction) {
    double by_count = ((double)plan->done + fraction) / (double)plan->generations;
    double by_clock = (seconds_now() - plan->started) / plan->seconds;
    return fmax(plan->generations ? by_count : 0, plan->seconds > 0 ? by_clock : 0);
}

static int show_progress(void *user, const char *stage, double fraction) {
    (void)stage;
    const budget *plan = user;
    progress_show(plan->stage, spent(plan, fraction));
    return 0;
}

static json_t *take_stock(const kf_evolution *evolution, budget *plan) {
    char *text;
    check(kf_evolution_report(evolution, &text, &failure));
    json_t *report = parse_report(text);
    plan->done = (size_t)number_at(report, "generations");
    free(plan->stage);
    plan->stage =
        format_text("generation %zu, best %s", plan->done + 1,
                    metric_value(text_at(report, "metric"), number_at(report, "error")).text);
    return report;
}

/* NULL where the output is no file, and so has no place beside it. */
static char *checkpoint_path(const arguments *args) {
    if (option(args, "checkpoint"))
        return format_text("%s", option(args, "checkpoint"));
    const char *path = option(args, "output");
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return NULL;
    return format_text("%s.checkpoint", path);
}

/* Always completes one generation, and finishes the one that is under way when time runs out. */
static json_t *run_generations(kf_evolution *evolution, budget *plan, const char *checkpoint) {
    if (checkpoint && access(checkpoint, F_OK) == 0)
        check(kf_evolution_resume(evolution, checkpoint, &failure));
    json_t *report = take_stock(evolution, plan);
    if (plan->done > 0)
        notice("Resumed from %s, after %s.", checkpoint,
               counted((double)plan->done, "generation", "generations").text);
    else
        tell_notices(report);
    kf_run run = {sizeof run, run_without_bar()->threads, show_progress, plan};
    while (plan->done == 0 || spent(plan, 0) < 1) {
        check(kf_evolution_step(evolution, &run, &failure));
        if (checkpoint)
            check(kf_evolution_save(evolution, checkpoint, &failure));
        json_decref(report);
        report = take_stock(evolution, plan);
    }
    return report;
}

static void write_settings(const char *path, const json_t *report) {
    char *text = format_text("# keepfit evolve --generations %.0f\n%s",
                             number_at(report, "generations"), text_at(report, "settings"));
    write_output(path, text, strlen(text));
    free(text);
}

static void print_summary(const arguments *args, const json_t *report) {
    const char *metric = text_at(report, "metric");
    print_line(stdout, "Evolved %s for %s, and wrote the fittest settings to %s.",
               text_at(report, "learner"),
               counted(number_at(report, "generations"), "generation", "generations").text,
               option(args, "output"));
    print_heading("The %s of %s on held-back rows, after the last batch:", metric_name(metric),
                  text_at(report, "target"));
    print_field("evolved", "%s", metric_value(metric, number_at(report, "error")).text);
    print_field("unevolved", "%s", metric_value(metric, number_at(report, "unevolved_error")).text);
    print_blank_line();
    grid table = {.columns = 2, .left_columns = 1};
    grid_add(&table, "gene");
    grid_add(&table, "value");
    for (size_t i = 0; i < length_at(report, "genes"); i++) {
        const json_t *gene = json_array_get(json_object_get(report, "genes"), i);
        grid_add(&table, "%s", text_at(gene, "name"));
        grid_add(&table, "%g", number_at(gene, "value"));
    }
    grid_print(&table);
}

static int evolve(const arguments *args) {
    bool to_screen = strcmp(option(args, "output"), "-") == 0;
    if (to_screen && option(args, "json"))
        die_usage("--json and -o - cannot share standard output.");
    budget plan = budget_from(args);
    kf_replay replay = replay_from(args);
    kf_settings *settings = settings_from(args);
    data *source = data_load(args, args->operands[0]);
    settings_for_data(settings, args, source);
    kf_evolution *evolution;
    check(kf_evolution_new(source->table, &replay, settings, &evolution, &failure));

    char *checkpoint = checkpoint_path(args);
    json_t *report = run_generations(evolution, &plan, checkpoint);
    write_settings(option(args, "output"), report);
    if (checkpoint && !option(args, "checkpoint"))
        unlink(checkpoint);
    show_receipt(args, report, to_screen ? NULL : print_summary);

    free(checkpoint);
    free(plan.stage);
    kf_evolution_free(evolution);
    data_close(source);
    kf_settings_free(settings);
    return EXIT_SUCCESS;
}

static const option_spec OPTIONS[] = {
    TARGET_OPTION,
    BATCH_BY_OPTION,
    BATCHES_OPTION,
    {"output", "SETTINGS", "where to write the fittest settings, for --settings",
     REQUIRED | WRITES},
    {"minutes", "M", "start no generation after this long (10 unless --generations is given)"},
    {"generations", "N", "stop at this generation; unlike --minutes, this repeats exactly"},
    {"checkpoint", "FILE", "resume from this file and keep it, instead of SETTINGS.checkpoint",
     WRITES_MODEL},
    REPORT_OPTION,
    {0},
};

const command evolve_command = {
    .name = "evolve",
    .usage = "DATA --target COL (--batch-by COL | --batches N) -o SETTINGS [--minutes M]",
    .summary = "Evolve settings for learning a table's batches in turn.",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS,
    .makes_model = true,
    .reads_data = true,
    .run = evolve,
};
