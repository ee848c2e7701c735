#include "data.h"

#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "progress.h"
#include "result.h"

static data *open_files;
static char key_column[sizeof failure.column];

void data_name_key(const char *column) {
    if (column)
        snprintf(key_column, sizeof key_column, "%s", column);
}

static bool is_either(const char *text, const char *a, const char *b) {
    return strcmp(text, a) == 0 || strcmp(text, b) == 0;
}

static char separator_option(const arguments *args) {
    const char *text = option(args, "separator");
    if (!text)
        return 0;
    if (is_either(text, "tab", "\\t"))
        return '\t';
    if (strlen(text) != 1 || strchr("\"\r\n", *text))
        die_usage("--separator takes one ASCII character or the word tab, not \"%s\".", text);
    return *text;
}

const char *decimal_option(const arguments *args) {
    const char *text = option(args, "decimal");
    if (!text)
        return NULL;
    if (is_either(text, ".", "point"))
        return "point";
    if (is_either(text, ",", "comma"))
        return "comma";
    die_usage("--decimal takes . or , and not \"%s\".", text);
}

const char *date_order_option(const arguments *args) {
    const char *text = option(args, "date-order");
    if (text && !is_either(text, "day_first", "month_first"))
        die_usage("--date-order takes day_first or month_first, not \"%s\".", text);
    return text;
}

static void check_reading(const data *source, kf_status status) {
    if (status != KF_OK)
        die_of_failure(source->name, (size_t)(failure.row + 1));
}

/* It takes `zones`, which may be NULL. */
static data *open_in_zones(const arguments *args, const char *path, char *zones) {
    reader_options options = {
        .separator = separator_option(args),
        .encoding = option(args, "encoding"),
        .no_header = option(args, "no-header") != NULL,
        .skip = option_count(args, "skip", 0, SIZE_MAX),
        .sheet = option(args, "sheet"),
        .model_path = args->command->reads_model ? args->operands[0] : NULL,
        .zones = zones,
        .key = *key_column ? key_column : NULL,
        .shows_all = option(args, "reasons") != NULL,
        .decimal = decimal_option(args),
        .date_order = date_order_option(args),
    };
    data *source = need(malloc(sizeof *source));
    *source = (data){.name = strcmp(path, "-") == 0 ? "standard input" : path, .next = open_files};
    source->zones = zones;
    open_files = source;
    options.missing = source->missing = option_list(args, "missing", &options.missing_count);
    options.shown = source->kept = option_list(args, "keep", &options.shown_count);
    options.not_missing = source->not_missing =
        option_list(args, "not-missing", &options.not_missing_count);
    check_reading(source, reader_open(path, &options, &source->in, &failure));
    return source;
}

data *data_open(const arguments *args, const char *path) {
    return open_in_zones(args, path, NULL);
}

bool data_next(data *source, size_t most_rows) {
    check_reading(source,
                  reader_next(source->in, most_rows, &source->table, &source->rows, &failure));
    for (const char *sentence; (sentence = reader_notice(source->in));)
        notice("%s: %s", source->name, sentence);
    return source->table != NULL;
}

void data_start(data *source, size_t most_rows) {
    progress_show("reading", 0);
    data_next(source, most_rows);
    progress_clear();
}

data *data_load(const arguments *args, const char *path) {
    if (!path)
        return NULL;
    data *source = data_open(args, path);
    data_start(source, READER_ALL_ROWS);
    return source;
}

data *data_load_beside(const data *learned, const arguments *args, const char *path) {
    if (!path)
        return NULL;
    data *source = open_in_zones(args, path, need(reader_zones(learned->in)));
    data_start(source, READER_ALL_ROWS);
    return source;
}

const kf_table *data_table(const data *source) {
    return source ? source->table : NULL;
}

void data_close(data *source) {
    if (!source)
        return;
    data **link = &open_files;
    while (*link != source)
        link = &(*link)->next;
    *link = source->next;
    reader_close(source->in);
    free(source->zones);
    free(source->kept);
    free(source->missing);
    free(source->not_missing);
    free(source);
}

static const char *reason_in(const json_t *report) {
    double skipped = number_at(report, "rows_skipped");
    double repeated = number_at(report, "rows_repeated");
    if (strcmp(text_at(report, "action"), "duplicate") == 0 || repeated == skipped)
        return ", as learned before";
    return length_at(report, "outliers") > 0 ? ", and found outliers" : "";
}

/* The notices give the reasons. This is the one line that --quiet leaves. */
static void tell_left_out(const data *source, const json_t *report) {
    bool is_duplicate = strcmp(text_at(report, "action"), "duplicate") == 0;
    double skipped = number_at(report, "rows_skipped"), rows = number_at(report, "rows") + skipped;
    if (is_duplicate || skipped > 0)
        tell_if_quiet("%s: left out %.0f of %.0f rows%s.", source->name,
                      is_duplicate ? rows : skipped, rows, reason_in(report));
}

void data_tell_omissions(const data *source, const json_t *report) {
    if (!source)
        return;
    tell_left_out(source, report);
    tell_notices(report);
    for (size_t i = 0; i < length_at(report, "outliers"); i++) {
        const json_t *outlier = json_array_get(json_object_get(report, "outliers"), i);
        notice("%s, %s %zu, column \"%s\": %g is an outlier.", source->name,
               reader_line_unit(source->in),
               reader_line(source->in, (size_t)number_at(outlier, "row")),
               text_at(outlier, "column"), number_at(outlier, "value"));
    }
}

const char *data_at_fault(const kf_error *error, size_t *line) {
    for (const data *source = open_files; source; source = source->next) {
        if (error->table && error->table == source->table) {
            *line = error->row >= 0 ? reader_line(source->in, (size_t)error->row) : 0;
            return source->name;
        }
    }
    bool only_one = open_files && !open_files->next;
    return only_one && error->status == KF_BAD_DATA ? open_files->name : NULL;
}

const char *data_line_unit(const char *name) {
    const data *source = open_files;
    while (source && source->name != name)
        source = source->next;
    return reader_line_unit(source ? source->in : NULL);
}
