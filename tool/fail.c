#include "fail.h"

#include <stdlib.h>
#include <string.h>

#include "data.h"
#include "options.h"
#include "output.h"
#include "signals.h"

#define INDENT "         " /* as wide as "keepfit: " */

kf_error failure = {.size = sizeof failure};

static const command *current;

void fail_in_terms_of(const command *running) {
    current = running;
}

/* Work in hand is dropped and its memory left to the system, so no leak check is wanted. */
_Noreturn static void leave(int status) {
    discard_outputs();
    fflush(stdout);
    _Exit(status);
}

void die(const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_line_from(stderr, "keepfit: ", format, values);
    va_end(values);
    leave(EXIT_BAD_DATA);
}

void die_usage(const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_line_from(stderr, "keepfit: ", format, values);
    va_end(values);
    if (current)
        print_line(stderr, INDENT "Usage: keepfit %s %s", current->name, current->usage);
    print_line(stderr, INDENT "See keepfit %s%s--help.", current ? current->name : "",
               current ? " " : "");
    leave(EXIT_BAD_USAGE);
}

/* The option that does what the remedy asks, ready to paste into a shell; NULL if there is none. */
static char *remedy_option(void) {
    char name[sizeof failure.remedy_name];
    memcpy(name, failure.remedy_name, sizeof name);
    for (char *mark = name; (mark = strchr(mark, '_'));)
        *mark = '-';
    const option_spec *spec = find_option(current, name);
    char *value = shell_word(failure.remedy_value);
    char *text = NULL;
    if (spec && spec->value)
        text = format_text("--%s %s", name, *failure.remedy_value ? value : spec->value);
    else if (spec)
        text = format_text("--%s", name);
    else if (current->makes_model)
        text = format_text("--set %s=%s", failure.remedy_name, value);
    free(value);
    return text;
}

static void print_remedy(void) {
    char *text = *failure.remedy && *failure.remedy_name ? remedy_option() : NULL;
    if (text)
        print_line(stderr, INDENT "%s, pass %s.", failure.remedy, text);
    free(text);
}

static void print_cause(const char *file, size_t line) {
    char *place = format_text("%s", file ? file : "");
    if (file && line)
        append_text(&place, ", %s %zu", data_line_unit(file), line);
    if (*failure.column)
        append_text(&place, "%scolumn \"%s\"", *place ? ", " : "", failure.column);
    print_line(stderr, "keepfit: %s%s%s%s", place, *place ? ": " : "", failure.message,
               full_stop_for(failure.message));
    free(place);
}

void die_of_failure(const char *file, size_t line) {
    if (interrupted()) {
        print_line(stderr, "keepfit: interrupted.");
        die_of_interrupt();
    }
    print_cause(file, line);
    print_remedy();
    leave(failure.status == KF_BAD_ARGUMENT ? EXIT_BAD_USAGE
          : failure.status == KF_REFUSED    ? EXIT_REFUSED
                                            : EXIT_BAD_DATA);
}

void check(kf_status status) {
    if (status == KF_OK)
        return;
    size_t line = 0;
    const char *file = data_at_fault(&failure, &line);
    die_of_failure(file, line);
}

void *need(void *allocated) {
    if (allocated)
        return allocated;
    fputs("keepfit: out of memory.\n", stderr); /* die would allocate */
    leave(EXIT_BAD_DATA);
}
