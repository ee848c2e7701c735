#include "read/lines.h"

#include <utf8proc.h>

#include "read/converter.h"

enum { LINES_PEEKED = 40, MOST_PEEKED_BYTES = 4 * MEGABYTE };
enum { DUCKDB_SIGNATURE_AT = 8 };

#define DATABASE(system, command)                               \
    "a database of " system ": pipe a query in, as in " command \
    " 'SELECT * FROM sales' | keepfit COMMAND - ..."

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static kf_status read_more(line_reader *in, kf_error *error) {
    buffer *text = &in->text;
    if (in->next > 0) {
        text->size -= in->next;
        memmove(text->bytes, text->bytes + in->next, text->size);
        in->next = 0;
    }
    size_t before = text->size;
    READ_TRY(source_read(in->source, text, error));
    in->ended = text->size == before;
    text->bytes[text->size] = '\0';
    return KF_OK;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Latin text shows the width and the order of its units by where the first zeros stand. */
static const char *wide_encoding(const buffer *text) {
    char start[4] = {1, 1, 1, 1};
    memcpy(start, text->bytes, text->size < sizeof start ? text->size : sizeof start);
    if (memcmp(start, "\xFF\xFE\0\0", 4) == 0 || memcmp(start, "\0\0\xFE\xFF", 4) == 0)
        return "UTF-32";
    if (memcmp(start, "\xFF\xFE", 2) == 0 || memcmp(start, "\xFE\xFF", 2) == 0)
        return "UTF-16";
    if (!start[0] == !start[3])
        return NULL;
    if (!start[1] && !start[2])
        return start[0] ? "UTF-32LE" : "UTF-32BE";
    return start[0] ? "UTF-16LE" : "UTF-16BE";
}

static kf_status refuse_other_formats(const buffer *text, kf_error *error) {
    static const struct {
        const char *signature, *advice;
    } FORMATS[] = {{"\xD0\xCF\x11\xE0", "an .xls workbook: save the sheet as CSV or .xlsx"},
                   {"BZh91AY", "compressed with bzip2: unpack it first"},
                   {"\xFD\x37zXZ", "compressed with xz: unpack it first"},
                   {"\x28\xB5\x2F\xFD", "compressed with zstd: unpack it first"},
                   {"[{", "a JSON array: convert it to JSON Lines or CSV"},
                   {"SQLite format 3", DATABASE("SQLite", "sqlite3 -csv -header FILE")},
                   {"PGDMP", DATABASE("PostgreSQL, dumped", "psql --csv DATABASE -c")}};
    if (text->size >= DUCKDB_SIGNATURE_AT + 4 &&
        memcmp(text->bytes + DUCKDB_SIGNATURE_AT, "DUCK", 4) == 0 &&
        memchr(text->bytes, 0, SIGNATURE_BYTES))
        return refuse(error, 0, "this is " DATABASE("DuckDB", "duckdb -csv FILE"));
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++)
        if (starts_with(text->bytes, FORMATS[i].signature))
            return refuse(error, 0, "this is %s", FORMATS[i].advice);
    const foreign_format *foreign = foreign_format_of((unsigned char *)text->bytes, text->size);
    if (foreign == &JSON_LINES)
        return refuse(error, 0, "this is JSON, which is read only as UTF-8");
    if (foreign)
        return refuse(error, 0, "this is a gzipped Parquet, Arrow or zip file: unpack it first");
    const char *encoding = wide_encoding(text);
    if (!encoding)
        return KF_OK;
    refusal_start(error, 0, "the file is not UTF-8");
    refusal_remedy(error, "If it is text, as its first bytes suggest", "encoding", encoding);
    return KF_BAD_DATA;
}

kf_status lines_open(line_reader *in, const char *path, const reader_options *options,
                     kf_error *error) {
    READ_TRY(source_open(path, options, &in->source, error));
    if (source_is_typed(in->source))
        return KF_OK;
    do
        READ_TRY(read_more(in, error));
    while (in->text.size < SIGNATURE_BYTES && !in->ended);
    if (starts_with(in->text.bytes, BYTE_ORDER_MARK))
        in->next = strlen(BYTE_ORDER_MARK);
    return source_is_converted(in->source) ? KF_OK : refuse_other_formats(&in->text, error);
}

static bool is_ascii(const char *text, size_t length) {
    char all = 0;
    for (size_t i = 0; i < length; i++)
        all = (char)(all | text[i]);
    return !(all & 0x80);
}

static kf_status check_utf8(const line_reader *in, kf_error *error) {
    const uint8_t *bytes = (const uint8_t *)in->line;
    for (size_t at = 0; at < in->length;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size =
            utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(in->length - at), &character);
        if (size < 0) {
            refusal_start(error, in->number, "the text is not UTF-8 (byte 0x%02X)", bytes[at]);
            if (!source_is_converted(in->source))
                refusal_remedy(error, "If it has another encoding, as from Excel on Windows",
                               "encoding", "windows-1252");
            return KF_BAD_DATA;
        }
        at += (size_t)size;
    }
    return KF_OK;
}

/* Reads on until the line's end is in view, and the byte after that, since \r may start \r\n. */
static kf_status find_end(line_reader *in, size_t *length, kf_error *error) {
    for (*length = 0;;) {
        *length += strcspn(in->text.bytes + in->next + *length, "\r\n");
        if (*length > MOST_ROW_BYTES)
            return refuse(error, in->number + 1, "the line is longer than %d MB, the limit",
                          MOST_ROW_BYTES / MEGABYTE);
        if (in->ended || in->next + *length + 1 < in->text.size)
            return KF_OK;
        READ_TRY(read_more(in, error));
    }
}

kf_status lines_next(line_reader *in, kf_error *error) {
    READ_TRY(find_end(in, &in->length, error));
    in->line = in->next < in->text.size ? in->text.bytes + in->next : NULL;
    if (!in->line)
        return KF_OK;
    in->number++;
    char *end = in->line + in->length;
    if (*end == '\0' && in->next + in->length < in->text.size) {
        refusal_start(error, in->number, "there is a zero byte, so this is not UTF-8 text");
        if (in->number == 1 && !source_is_converted(in->source))
            refusal_remedy(error, "If it is text in another encoding", "encoding", "UTF-16LE");
        return KF_BAD_DATA;
    }
    in->next += in->length + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    if (strcmp(in->line, "\x1A") == 0) /* how DOS ends a file */
        in->line[--in->length] = '\0';
    in->is_ascii = is_ascii(in->line, in->length);
    return in->is_ascii ? KF_OK : check_utf8(in, error);
}

kf_status lines_peek(line_reader *in, const char **text, kf_error *error) {
    size_t line_ends = 0;
    for (size_t seen = 0;;) {
        *text = in->text.bytes + in->next;
        for (; in->next + seen < in->text.size; seen++)
            line_ends += (*text)[seen] == '\n' || (*text)[seen] == '\r';
        if (in->ended || line_ends >= 2 * (size_t)LINES_PEEKED || seen >= MOST_PEEKED_BYTES)
            return KF_OK;
        READ_TRY(read_more(in, error));
    }
}

void lines_close(line_reader *in) {
    source_close(in->source);
    buffer_free(&in->text);
}
