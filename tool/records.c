#include "records.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "fail.h"
#include "output.h"
#include "read/converter.h"
#include "result.h"

struct records {
    output *to;
    FILE *file; /* that of `to`, or the pipe to `parquet` */
    converter parquet;
    const char *key;
    bool on_screen;
    json_t *names, *types;
    size_t *kept, kept_count;
    size_t column, rows; /* of the next cell */
};

/* Digits and marks, with perhaps an exponent. Nothing at all counts too: "+" is a common class. */
static bool is_unsigned_number(const char *text) {
    size_t length = strspn(text, "0123456789.,");
    const char *rest = text + length;
    if (length > 0 && (*rest == 'e' || *rest == 'E')) {
        rest += rest[1] == '+' || rest[1] == '-' ? 2 : 1;
        rest += strspn(rest, "0123456789");
    }
    return !rest[strspn(rest, " ")];
}

static bool spreadsheet_would_run(const char *text) {
    text += strspn(text, " \t\r\n");
    if (*text == '+' || *text == '-')
        return !is_unsigned_number(text + 1);
    return *text == '=' || *text == '@';
}

static bool is_parquet(const records *out) {
    return out->file != out->to->file;
}

static void write_csv_text(const records *out, const char *text) {
    if (is_parquet(out)) {
        csv_fwrite(out->file, text, strlen(text));
        return;
    }
    char *shown = out->on_screen ? visible_text(text) : NULL;
    char *cell = format_text("%s%s", spreadsheet_would_run(text) ? "'" : "", shown ? shown : text);
    /* Semicolons and tabs are quoted too, since some spreadsheets split at them. */
    if (strpbrk(cell, ",;\t\"\r\n"))
        csv_fwrite(out->file, cell, strlen(cell));
    else
        fputs(cell, out->file);
    free(cell);
    free(shown);
}

static void write_start(const records *out) {
    if (out->key) {
        fprintf(out->file, "{\"%s\": [", out->key);
        return;
    }
    if (is_parquet(out)) { /* the converter takes a line of types, and then CSV */
        json_dumpf(out->types, out->file, JSON_COMPACT);
        putc('\n', out->file);
    }
    size_t count = json_array_size(out->names);
    for (size_t i = 0; i < count; i++) {
        write_csv_text(out, json_string_value(json_array_get(out->names, i)));
        putc(i + 1 < count ? ',' : '\n', out->file);
    }
}

static void write_json(const records *out, const json_t *value) {
    print_json(out->file, value, out->on_screen);
}

static void start_cell(records *out) {
    FILE *file = out->file;
    if (out->rows == 0 && out->column == 0)
        write_start(out);
    if (out->column > 0)
        putc(',', file);
    if (!out->key)
        return;
    fputs(out->column > 0 ? " " : out->rows > 0 ? ",\n  {" : "\n  {", file);
    write_json(out, json_array_get(out->names, out->column));
    fputs(": ", file);
}

/* A write to the pipe fails only if the converter has, and then that knows why. */
static void finish_parquet(records *out) {
    bool was_sent = !ferror(out->file);
    was_sent &= fclose(out->file) == 0;
    out->file = out->to->file;
    if (converter_finish(&out->parquet, &failure) != KF_OK)
        die_of_failure(out->to->name, 0);
    if (!was_sent)
        die("cannot write %s: the converter ended early.", out->to->name);
    converter_close(&out->parquet);
}

static void end_cell(records *out) {
    if (++out->column < json_array_size(out->names))
        return;
    putc(out->key ? '}' : '\n', out->file);
    if (is_parquet(out) && ferror(out->file))
        finish_parquet(out);
    output_check(out->to);
    out->column = 0;
    out->rows++;
}

static bool is_named_as_parquet(const char *path) {
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && (strcasecmp(ending, ".parquet") == 0 || strcasecmp(ending, ".pq") == 0);
}

static void start_parquet(records *out) {
    int pipe_end;
    conversion task = {&PARQUET_OUTPUT, &(reader_options){0}};
    if (converter_write(&out->parquet, &task, fileno(out->file), &pipe_end, &failure) != KF_OK)
        die_of_failure(out->to->name, 0);
    out->file = need(fdopen(pipe_end, "w"));
}

records *records_open(const char *path, const char *key) {
    records *out = need(malloc(sizeof *out));
    *out = (records){.to = output_open(path), .key = key, .names = need(json_array())};
    out->types = need(json_array());
    out->file = out->to->file;
    out->on_screen = isatty(fileno(out->file));
    if (!key && is_named_as_parquet(path))
        start_parquet(out);
    return out;
}

void records_column(records *out, const char *type, const char *format, ...) {
    va_list values;
    va_start(values, format);
    json_t *name = need(json_vsprintf(format, values));
    va_end(values);
    for (size_t i = 0; i < out->kept_count; i++)
        if (json_equal(name, json_array_get(out->names, i)))
            die_usage("with --keep, two columns of the output would be called \"%s\".",
                      json_string_value(name));
    json_array_append_new(out->names, name);
    json_array_append_new(out->types, need(json_string(type)));
}

void records_text(records *out, const char *text) {
    start_cell(out);
    if (out->key) {
        json_t *value = need(json_string(text));
        write_json(out, value);
        json_decref(value);
    } else {
        write_csv_text(out, text);
    }
    end_cell(out);
}

void records_number(records *out, double value) {
    start_cell(out);
    if (isfinite(value))
        fprintf(out->file, "%.17g", value); /* reads back as the same double */
    else if (out->key)
        fputs("null", out->file);
    end_cell(out);
}

void records_keep_columns(records *out, const arguments *args, const data *source) {
    size_t count;
    const char **names = option_list(args, "keep", &count);
    out->kept = need(calloc(count + 1, sizeof *out->kept));
    for (size_t i = 0; i < count; i++) {
        if (!reader_find(source->in, names[i], &out->kept[i]))
            die("%s has no column \"%s\" to keep.", source->name, names[i]);
        records_column(out, reader_arrow_type(source->in, out->kept[i]), "%s", names[i]);
        out->kept_count++;
    }
    free(names);
}

void records_keep_cells(records *out, const data *source, size_t row) {
    for (size_t i = 0; i < out->kept_count; i++)
        records_text(out, reader_cell(source->in, row, out->kept[i]));
}

bool records_are_on_screen(const records *out) {
    return out->on_screen;
}

void records_finish(records *out) {
    if (out->rows == 0)
        write_start(out);
    if (out->key)
        fputs("\n]}\n", out->file);
    if (is_parquet(out))
        finish_parquet(out);
    output_finish(out->to);
    json_decref(out->types);
    json_decref(out->names);
    free(out->kept);
    free(out);
}
