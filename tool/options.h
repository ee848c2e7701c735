/* The command line, parsed. Bad usage ends the program with a message. */
#ifndef KEEPFIT_TOOL_OPTIONS_H
#define KEEPFIT_TOOL_OPTIONS_H

#include "command.h"

typedef struct {
    const option_spec *spec;
    char *value; /* "" for a switch; in normal form C, unless it is a path */
} given_option;

struct arguments {
    const command *command;
    char **operands;
    size_t operand_count;
    given_option *given; /* in the order in which they were typed */
    size_t given_count;
};

typedef struct {
    const char *title;
    const option_spec *options;
} option_group;

enum { MOST_OPTION_GROUPS = 4 };

/* Lists the groups of options that a command takes, and returns their number. */
size_t option_groups(const command *chosen, option_group groups[MOST_OPTION_GROUPS]);

/* NULL if the command takes no such option. */
const option_spec *find_option(const command *chosen, const char *name);

/* `argv[0]` is the command's name. With --help, nothing else is required. */
arguments parse_arguments(const command *chosen, int argc, char **argv);
void arguments_free(arguments *args);

/* The last value given, or NULL. */
const char *option(const arguments *args, const char *name);

/* Every value given, in a list that the caller frees. */
const char **option_list(const arguments *args, const char *name, size_t *count);

/* A whole number from `low` to `high`, or 0 if the option was not given. */
size_t option_count(const arguments *args, const char *name, size_t low, size_t high);

/* A number strictly between `low` and `high`, or 0 if the option was not given. */
double option_number(const arguments *args, const char *name, double low, double high);

/* Each such number that was given, in a list that the caller frees. */
double *option_numbers(const arguments *args, const char *name, double low, double high,
                       size_t *count);

#endif
