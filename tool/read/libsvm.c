/* LIBSVM files: on each line a label, then INDEX:VALUE for each value that is not 0. */
#include <stdio.h>
#include <stdlib.h>

#include "read/format.h"

enum { NAME_BYTES = 12, LAST_INDEX = MOST_COLUMNS - 2 };
static const char BLANKS[] = " \t", TARGET[] = "label";

typedef struct {
    uint32_t row, index;
    double value;
} entry;

typedef struct {
    cell_list labels;
    buffer entries;
    size_t first_index, last_index; /* so far in the file, which may count from 0 or from 1 */
    double *matrix;                 /* column after column */
    char *names;
} libsvm;

static kf_status open_libsvm(reader *in, kf_error *error) {
    libsvm *file = in->state = calloc(1, sizeof *file);
    if (!file)
        return refuse_for_memory(error);
    file->first_index = file->last_index = 1;
    return KF_OK;
}

static void close_libsvm(void *state) {
    libsvm *file = state;
    cells_free(&file->labels);
    buffer_free(&file->entries);
    free(file->matrix);
    free(file->names);
    free(file);
}

static size_t width_of(const libsvm *file) {
    return file->last_index - file->first_index + 1;
}

static kf_status take_entry(const reader *in, libsvm *file, const char *word, kf_error *error) {
    size_t digits = strspn(word, "0123456789");
    const char *text = word + digits + 1;
    char *end = NULL;
    double value = digits > 0 && word[digits] == ':' ? strtod(text, &end) : 0;
    if (!end || end == text || *end)
        return refuse(error, in->lines.number, "\"%.*s\" is not INDEX:NUMBER, as LIBSVM needs",
                      shown_length(word), word);
    size_t index = strtoul(word, NULL, 10);
    if (index > LAST_INDEX)
        return refuse(error, in->lines.number, "an index is above %d, the limit", LAST_INDEX);
    file->first_index = index < file->first_index ? index : file->first_index;
    file->last_index = index > file->last_index ? index : file->last_index;
    entry found = {(uint32_t)in->rows, (uint32_t)index, value};
    return buffer_add(&file->entries, &found, sizeof found) ? KF_OK : refuse_for_memory(error);
}

static kf_status take_line(reader *in, libsvm *file, kf_error *error) {
    char *line = in->lines.line, *rest;
    line[strcspn(line, "#")] = '\0';
    const char *label = strtok_r(line, BLANKS, &rest);
    if (!label)
        return KF_OK;
    if (strchr(label, ':'))
        return refuse(error, in->lines.number, "the label is missing at the start of the line");
    if (strchr(label, ','))
        return refuse(error, in->lines.number,
                      "\"%.*s\" is several labels, but multilabel LIBSVM is not supported: a model "
                      "learns one target",
                      shown_length(label), label);
    for (const char *word; (word = strtok_r(NULL, BLANKS, &rest));)
        if (strncmp(word, "qid:", 4) != 0)
            READ_TRY(take_entry(in, file, word, error));
    if (!buffer_add(&file->labels.text, label, strlen(label) + 1) ||
        !reader_add_row(in, in->lines.number))
        return refuse_for_memory(error);
    if (in->rows * width_of(file) > MOST_LIBSVM_CELLS)
        return refuse(error, in->lines.number,
                      "with its zeros the table has more than %d cells, the limit: learn it in "
                      "batches",
                      MOST_LIBSVM_CELLS);
    return KF_OK;
}

static kf_status fill_matrix(const reader *in, libsvm *file, kf_error *error) {
    const entry *entries = (const entry *)file->entries.bytes;
    for (size_t i = 0; i < file->entries.size / sizeof *entries; i++) {
        entry e = entries[i];
        double *cell = &file->matrix[(e.index - file->first_index) * in->rows + e.row];
        if (*cell != 0)
            return refuse(error, reader_line(in, e.row), "the index %u appears twice", e.index);
        *cell = e.value;
    }
    buffer_free(&file->entries);
    return KF_OK;
}

static kf_status finish_columns(reader *in, libsvm *file, kf_error *error) {
    free(file->matrix);
    free(file->names);
    file->matrix = calloc(in->rows * width_of(file) + 1, sizeof *file->matrix);
    file->names = malloc(width_of(file) * NAME_BYTES);
    kf_column label = {.size = sizeof label, .name = TARGET};
    bool sound = file->matrix && file->names && cells_finish(&file->labels, true, &label) &&
                 reader_add_column(in, &label);
    for (size_t j = 0; sound && j < width_of(file); j++) {
        char *name = file->names + j * NAME_BYTES;
        snprintf(name, NAME_BYTES, "f%u", (unsigned)(file->first_index + j));
        kf_column column = {sizeof column, name, KF_FLOAT64, file->matrix + j * in->rows};
        sound = reader_add_column(in, &column);
    }
    return sound ? fill_matrix(in, file, error) : refuse_for_memory(error);
}

static kf_status read_libsvm(reader *in, size_t most_rows, kf_error *error) {
    libsvm *file = in->state;
    cells_clear(&file->labels);
    while (most_rows == READER_ALL_ROWS ||
           (in->rows < most_rows && in->rows * width_of(file) < CHUNK_CELLS &&
            file->labels.text.size < CHUNK_BYTES)) {
        READ_TRY(lines_next(&in->lines, error));
        if (!in->lines.line)
            break;
        READ_TRY(take_line(in, file, error));
    }
    return finish_columns(in, file, error);
}

const file_format LIBSVM_FORMAT = {open_libsvm, read_libsvm, close_libsvm, TARGET, true};
