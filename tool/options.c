#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "fail.h"

static const option_spec MODEL_OPTIONS[] = {
    {"task", "TASK", "regression or classification (default: as the target suggests)", SETTING},
    {"learner", "NAME", "boost (the default), dual or learnpp", SETTING},
    {"preset", "NAME", "a named list of settings; `keepfit settings` lists them",
     SETTING | REPEATS},
    {"settings", "FILE", "a file of NAME=VALUE lines, which other options override",
     READS | REPEATS},
    {"set", "NAME=VALUE", "any setting; may be repeated", REPEATS},
    {"ignore", "COL", "leave this column out; may be repeated", SETTING | REPEATS},
    {"categorical", "COL", "read this column as categories; may be repeated", SETTING | REPEATS},
    {"text", "COL", "learn the words of this column; may be repeated", SETTING | REPEATS},
    {"weight", "COL", "the column that holds each row's weight", SETTING},
    {"seed", "N", "equal data, settings and seed give an equal model", SETTING},
    {0},
};

static const option_spec DATA_OPTIONS[] = {
    {"separator", "C", "the character between fields, or tab (default: found)"},
    {"decimal", "C", "the decimal mark: . or ,"},
    {"date-order", "ORDER", "how to read 03/04/2024: day_first or month_first"},
    {"missing", "WORD", "another spelling of a missing value; may be repeated", REPEATS},
    {"not-missing", "WORD", "a word such as NA that is a label here; may be repeated", REPEATS},
    {"encoding", "NAME", "such as windows-1252 or utf-16 (default: UTF-8)"},
    {"no-header", NULL, "the first line is a row; columns are called x0, x1 and so on"},
    {"skip", "N", "drop the first N lines"},
    {"sheet", "NAME", "the sheet of a workbook (default: the first)"},
    {0},
};

static const option_spec COMMON_OPTIONS[] = {
    {"threads", "N", "use at most N threads (default: one for each processor that is allowed)"},
    {"json", NULL, "print the result as one JSON object"},
    {"quiet", NULL,
     "no progress, no summary of a file that was written, and no notice unless rows are left out"},
    {"help", NULL, "show this help"},
    {0},
};

size_t option_groups(const command *chosen, option_group groups[MOST_OPTION_GROUPS]) {
    size_t count = 0;
    if (chosen->options)
        groups[count++] = (option_group){"Options", chosen->options};
    if (chosen->makes_model)
        groups[count++] = (option_group){"The model", MODEL_OPTIONS};
    if (chosen->reads_data)
        groups[count++] = (option_group){"Reading data", DATA_OPTIONS};
    groups[count++] = (option_group){"Everywhere", COMMON_OPTIONS};
    return count;
}

/* Counts through the groups, and gives NULL past the last option. */
static const option_spec *nth_option(const command *chosen, size_t n) {
    option_group groups[MOST_OPTION_GROUPS];
    size_t count = option_groups(chosen, groups);
    for (size_t g = 0; g < count; g++)
        for (const option_spec *spec = groups[g].options; spec->name; spec++)
            if (n-- == 0)
                return spec;
    return NULL;
}

const option_spec *find_option(const command *chosen, const char *name) {
    const option_spec *spec = nth_option(chosen, 0);
    for (size_t n = 1; spec && strcmp(spec->name, name) != 0; n++)
        spec = nth_option(chosen, n);
    return spec;
}

/* getopt_long returns FIRST_CODE + n for option n, which no letter can be mistaken for. */
enum { FIRST_CODE = 256 };

static struct option *getopt_table(const command *chosen) {
    size_t count = 0;
    while (nth_option(chosen, count))
        count++;
    struct option *table = need(calloc(count + 1, sizeof *table));
    for (size_t n = 0; n < count; n++) {
        const option_spec *spec = nth_option(chosen, n);
        table[n] = (struct option){spec->name, spec->value ? required_argument : no_argument, NULL,
                                   FIRST_CODE + (int)n};
    }
    return table;
}

static const option_spec *option_for_code(const command *chosen, int code, const char *word) {
    if (code >= FIRST_CODE)
        return nth_option(chosen, (size_t)(code - FIRST_CODE));
    if (code == 'h')
        return find_option(chosen, "help");
    if (code == 'o' && find_option(chosen, "output"))
        return find_option(chosen, "output");
    if (code == ':')
        die_usage("%s needs a value.", word);
    if (code == '?' && optopt >= FIRST_CODE)
        die_usage("--%s takes no value.", nth_option(chosen, (size_t)(optopt - FIRST_CODE))->name);
    if (code == 'o' || optopt)
        die_usage("%s has no option -%c.", chosen->name, code == 'o' ? code : optopt);
    die_usage("%s has no option %s.", chosen->name, word);
}

/* A path is bytes, and stays as it is. Other text has to match that of the files. */
static char *copy_value(const option_spec *spec, const char *value) {
    if (spec->flags & (READS | WRITES | WRITES_MODEL))
        return need(strdup(value));
    char *normal = (char *)utf8proc_NFC((const utf8proc_uint8_t *)value);
    if (!normal)
        die_usage("the value of --%s is not UTF-8.", spec->name);
    return normal;
}

static void require_complete(const arguments *args) {
    const command *chosen = args->command;
    if (args->operand_count > chosen->most_operands)
        die_usage("\"%s\" is one argument too many.", args->operands[chosen->most_operands]);
    if (args->operand_count < chosen->least_operands)
        die_usage("%s needs %zu file%s.", chosen->name, chosen->least_operands,
                  chosen->least_operands == 1 ? "" : "s");
    for (const option_spec *spec = chosen->options; spec && spec->name; spec++)
        if ((spec->flags & REQUIRED) && !option(args, spec->name))
            die_usage("%s needs --%s %s.", chosen->name, spec->name, spec->value);
}

/* Else the first would be dropped in silence, and a first target would become a feature. */
static void require_single_values(const arguments *args) {
    for (size_t i = 0; i < args->given_count; i++) {
        const given_option *each = &args->given[i];
        const char *last = option(args, each->spec->name);
        if (!(each->spec->flags & REPEATS) && strcmp(each->value, last) != 0)
            die_usage("--%s takes one value, not both \"%s\" and \"%s\".", each->spec->name,
                      each->value, last);
    }
}

arguments parse_arguments(const command *chosen, int argc, char **argv) {
    arguments args = {.command = chosen};
    struct option *table = getopt_table(chosen);
    for (int code; (code = getopt_long(argc, argv, ":ho:", table, NULL)) != -1;) {
        const option_spec *spec = option_for_code(chosen, code, argv[optind - 1]);
        args.given = need(realloc(args.given, (args.given_count + 1) * sizeof *args.given));
        args.given[args.given_count++] =
            (given_option){spec, copy_value(spec, spec->value ? optarg : "")};
    }
    free(table);
    args.operands = argv + optind;
    args.operand_count = (size_t)(argc - optind);
    if (option(&args, "help"))
        return args;
    require_single_values(&args);
    require_complete(&args);
    return args;
}

void arguments_free(arguments *args) {
    for (size_t i = 0; i < args->given_count; i++)
        free(args->given[i].value);
    free(args->given);
}

const char *option(const arguments *args, const char *name) {
    for (size_t i = args->given_count; i-- > 0;)
        if (strcmp(args->given[i].spec->name, name) == 0)
            return args->given[i].value;
    return NULL;
}

const char **option_list(const arguments *args, const char *name, size_t *count) {
    const char **values = need(calloc(args->given_count + 1, sizeof *values));
    *count = 0;
    for (size_t i = 0; i < args->given_count; i++)
        if (strcmp(args->given[i].spec->name, name) == 0)
            values[(*count)++] = args->given[i].value;
    return values;
}

size_t option_count(const arguments *args, const char *name, size_t low, size_t high) {
    const char *text = option(args, name);
    if (!text)
        return 0;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < (long long)low)
        die_usage("--%s takes a whole number of %zu or more, not \"%s\".", name, low, text);
    if (errno || (size_t)value > high)
        die_usage("--%s %s is too large.", name, text);
    return (size_t)value;
}

static double parse_number(const char *name, const char *text, double low, double high) {
    char *end;
    double value = strtod(text, &end);
    if (end != text && !*end && value > low && value < high)
        return value;
    if (isinf(high))
        die_usage("--%s takes a number above %g, not \"%s\".", name, low, text);
    die_usage("--%s takes a number between %g and %g, not \"%s\".", name, low, high, text);
}

double option_number(const arguments *args, const char *name, double low, double high) {
    return option(args, name) ? parse_number(name, option(args, name), low, high) : 0;
}

double *option_numbers(const arguments *args, const char *name, double low, double high,
                       size_t *count) {
    const char **texts = option_list(args, name, count);
    double *numbers = need(calloc(*count + 1, sizeof *numbers));
    for (size_t i = 0; i < *count; i++) {
        numbers[i] = parse_number(name, texts[i], low, high);
        for (size_t j = 0; j < i; j++)
            if (numbers[j] == numbers[i])
                die_usage("--%s %s is given twice.", name, texts[i]);
    }
    free(texts);
    return numbers;
}
