#include "result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fail.h"
#include "output.h"
#include "progress.h"
#include "report/report.h"

/* A stream of any length must not fill the memory, or the screen. */
enum { MOST_NOTICES = 1000 };

static bool quiet;
static json_t *told; /* the keys are the notices so far, in order */

void result_start(const arguments *args) {
    quiet = option(args, "quiet") != NULL;
    told = need(json_object());
}

void notice(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *sentence = format_text_from(format, values);
    va_end(values);
    if (json_object_size(told) < MOST_NOTICES && !json_object_get(told, sentence)) {
        json_object_set_new_nocheck(told, sentence, json_null());
        if (!quiet)
            print_line(stderr, "note: %s", sentence);
    }
    free(sentence);
}

void tell_if_quiet(const char *format, ...) {
    if (!quiet)
        return;
    va_list values;
    va_start(values, format);
    char *sentence = format_text_from(format, values);
    va_end(values);
    print_line(stderr, "note: %s", sentence);
    free(sentence);
}

json_t *parse_report(char *text) {
    json_error_t error;
    json_t *report = json_loads(text, 0, &error);
    if (!report)
        die("cannot read the library's report: %s.", error.text);
    kf_free(text);
    return report;
}

void tell_notices(const json_t *report) {
    for (size_t i = 0; i < length_at(report, "notices"); i++)
        notice("%s", json_string_value(json_array_get(json_object_get(report, "notices"), i)));
}

/* A notice that names a file may not be UTF-8, which JSON must be. */
static json_t *notice_as_json(const char *sentence) {
    json_t *text = json_string(sentence);
    if (text)
        return text;
    char *visible = visible_text(sentence);
    text = need(json_string(visible));
    free(visible);
    return text;
}

static void gather_notices(json_t *report) {
    tell_notices(report);
    if (json_object_size(told) == 0)
        return;
    json_t *all = need(json_array());
    for (void *at = json_object_iter(told); at; at = json_object_iter_next(told, at))
        json_array_append_new(all, notice_as_json(json_object_iter_key(at)));
    json_object_set_new(report, "notices", all);
}

void print_json(FILE *to, const json_t *value, bool on_screen) {
    /* JSON escapes the ASCII control codes, but a terminal obeys some others too. */
    size_t flags = JSON_ENCODE_ANY | JSON_INDENT(2) | (on_screen ? JSON_ENSURE_ASCII : 0);
    char *text = need(json_dumps(value, flags));
    fputs(text, to);
    free(text);
}

void show_result(const arguments *args, json_t *report, summary_printer *summary) {
    progress_clear();
    gather_notices(report);
    if (option(args, "report") && has_report_page(args->command->name))
        write_report_page(option(args, "report"), args->command->name, report);
    if (option(args, "json")) {
        print_json(stdout, report, isatty(STDOUT_FILENO));
        putchar('\n');
    } else if (summary) {
        summary(args, report);
    }
    json_decref(report);
}

void show_receipt(const arguments *args, json_t *report, summary_printer *summary) {
    show_result(args, report, quiet ? NULL : summary);
}

const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

size_t length_at(const json_t *object, const char *key) {
    return json_array_size(json_object_get(object, key));
}
