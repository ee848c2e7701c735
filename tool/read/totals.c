#include "read/totals.h"

#include <strings.h>

#include "read/known.h"

/* The first three may well be categories. */
static const char *const WORDS[] = {"total", "totals", "sum", "subtotal", "grand total", NULL};
enum { TOTAL = 0, SUBTOTAL = 3, GRAND_TOTAL, NO_WORD };

typedef enum { DATA, DOUBTFUL, TOTALS } verdict;

typedef struct {
    reader *in;
    const slot_list *columns;
    const field_row *before, *row;
    bool is_last;
    totals_seen *seen;
} question;

static size_t word_of(const char *field) {
    size_t length = strcspn(field, ":"), word = *field < 'A' ? NO_WORD : 0;
    while (WORDS[word] &&
           (length != strlen(WORDS[word]) || strncasecmp(field, WORDS[word], length) != 0))
        word++;
    return word;
}

static const char *field_at(const field_row *row, size_t column) {
    const char *field = row->text.bytes;
    for (size_t j = 0; j < column && j < row->count; j++)
        field = field_after(field);
    return column < row->count ? field : "";
}

/* A row of totals has no value in the columns that cannot be summed. */
static bool is_emptier(const field_row *row, const field_row *before) {
    const char *own = row->text.bytes, *above = before->text.bytes;
    size_t filled = 0, emptied = 0;
    for (size_t j = 0; j < before->count; j++, above = field_after(above)) {
        filled += *above != '\0';
        emptied += *above && (j >= row->count || !*own);
        own = j < row->count ? field_after(own) : own;
    }
    return emptied > 0 && 2 * emptied + 1 >= filled;
}

/* "North Total" below the rows of North, which a pivot table names only in the first of them. */
static bool closes_group(const question *asked, size_t column, const char *field) {
    const char *space = strrchr(field, ' ');
    size_t word = space ? word_of(space + 1) : NO_WORD;
    if (word != TOTAL && word != SUBTOTAL)
        return false;
    const char *above = field_at(asked->before, column);
    size_t length = (size_t)(space - field);
    if (!*above)
        return is_emptier(asked->row, asked->before);
    return strlen(above) == length && strncmp(field, above, length) == 0;
}

static bool is_learned(const question *asked, size_t column, const char *field, size_t word) {
    const char *name = column < asked->columns->count ? asked->columns->slots[column].name : NULL;
    const char *model_path = asked->in->options.model_path;
    totals_seen *seen = asked->seen;
    if (!(seen->asked & 1U << word) && name && model_path &&
        is_known_label(model_path, name, field))
        seen->known |= 1U << word;
    seen->asked |= 1U << word;
    return seen->known & 1U << word;
}

static verdict judge_word(const question *asked, size_t column, const char *field, size_t word) {
    if (is_learned(asked, column, field, word))
        return DATA;
    bool has_been_data = asked->seen->has_doubted;
    bool is_sure = word >= SUBTOTAL ||
                   (!has_been_data && (asked->is_last || is_emptier(asked->row, asked->before)));
    return is_sure ? TOTALS : DOUBTFUL;
}

/* The first cell with text may be any of the words. A later one must be more telling. */
static verdict judge(const question *asked) {
    const field_row *row = asked->row;
    const char *field = row->text.bytes;
    size_t column = 0;
    for (; !*field; field++)
        column++;
    if (word_of(field) != NO_WORD)
        return judge_word(asked, column, field, word_of(field));
    if (!memmem(row->text.bytes, row->text.size, "otal", sizeof "otal") &&
        !memmem(row->text.bytes, row->text.size, "OTAL", sizeof "OTAL"))
        return DATA;
    for (; column < row->count; column++, field = field_after(field)) {
        size_t word = word_of(field);
        if (word >= SUBTOTAL && word != NO_WORD)
            return judge_word(asked, column, field, word);
        if (closes_group(asked, column, field))
            return TOTALS;
    }
    return DATA;
}

bool is_row_of_totals(reader *in, const slot_list *columns, const field_row *before,
                      const field_row *row, bool is_last, totals_seen *seen) {
    verdict found = judge(&(question){in, columns, before, row, is_last, seen});
    if (found == TOTALS && !seen->has_left_out)
        reader_say(in, "Line %zu is left out: it is a row of totals.%s", row->line,
                   is_last ? "" : " So are later rows like it.");
    if (found == DOUBTFUL && !seen->has_doubted)
        reader_say(in,
                   "Line %zu looks like a row of totals, but is read as data. If it sums other "
                   "rows, remove it.",
                   row->line);
    seen->has_left_out |= found == TOTALS;
    seen->has_doubted |= found == DOUBTFUL;
    return found == TOTALS;
}
