/* What a command is. Its description drives the parser, --help and the checks on its files. */
#ifndef KEEPFIT_TOOL_COMMAND_H
#define KEEPFIT_TOOL_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

enum {
    REQUIRED = 1 << 0,
    SETTING = 1 << 1,      /* the value goes to the setting of the same name */
    READS = 1 << 2,        /* the value is a file that no output may replace */
    WRITES = 1 << 3,       /* the value is an output, which is tried before any work is done */
    WRITES_MODEL = 1 << 4, /* the same, where only a regular file will do */
    IN_PLACE = 1 << 5,     /* this output may be the first operand */
    REPEATS = 1 << 6       /* each value counts; any other option takes one */
};

typedef struct {
    const char *name;  /* without its dashes; "output" is also -o */
    const char *value; /* what the help calls its value, or NULL for a switch */
    const char *help;
    unsigned flags;
} option_spec;

#define TARGET_OPTION \
    { "target", "COL", "the column to predict", SETTING }
#define REPORT_OPTION \
    { "report", "FILE.html", "also write a page of plots", WRITES }

typedef struct arguments arguments;

typedef struct {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    size_t least_operands, most_operands; /* each is a file that is read */
    const option_spec *options;           /* its own; {0} ends them */
    bool makes_model, reads_data;         /* whether it takes those shared options */
    bool reads_model;                     /* its first operand is one, which the data is for */
    int (*run)(const arguments *args);    /* returns the exit status */
} command;

extern const command train_command, update_command, rollback_command, merge_command,
    predict_command, forecast_command, eval_command, monitor_command, info_command,
    backtest_command, evolve_command, explain_command, export_command, settings_command;

#endif
