#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fail.h"
#include "help.h"
#include "output.h"
#include "paths.h"
#include "progress.h"
#include "result.h"
#include "signals.h"

static const command *const COMMANDS[] = {
    &train_command,    &update_command,  &rollback_command, &merge_command,    &predict_command,
    &forecast_command, &eval_command,    &monitor_command,  &info_command,     &backtest_command,
    &evolve_command,   &explain_command, &export_command,   &settings_command, NULL,
};

/* If a standard stream were closed, the next file to be opened would receive what is printed. */
static void occupy_standard_streams(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            exit(EXIT_BAD_DATA);
}

static const command *find_command(const char *name) {
    for (const command *const *each = COMMANDS; *each; each++)
        if (strcmp((*each)->name, name) == 0)
            return *each;
    die_usage("\"%s\" is not a command.", name);
}

static int run_command(const command *chosen, int argc, char **argv) {
    fail_in_terms_of(chosen);
    arguments args = parse_arguments(chosen, argc, argv);
    int status = EXIT_SUCCESS;
    if (option(&args, "help")) {
        print_help(chosen);
    } else {
        result_start(&args);
        progress_start(&args);
        check_paths(&args);
        status = chosen->run(&args);
    }
    progress_clear();
    finish_standard_output();
    arguments_free(&args);
    return status;
}

int main(int argc, char **argv) {
    occupy_standard_streams();
    handle_signals();
    if (argc < 2)
        die_usage("name a command, such as train, update or predict.");
    const char *word = argv[1];
    bool wants_help = !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
    if (wants_help && argc > 2)
        print_help(find_command(argv[2]));
    else if (wants_help)
        print_overview(COMMANDS);
    else if (!strcmp(word, "--version"))
        printf("keepfit %s\n", kf_version());
    else
        return run_command(find_command(word), argc - 1, argv + 1);
    finish_standard_output();
    return EXIT_SUCCESS;
}
