#include "export/labels.h"

#include <math.h>
#include <stdlib.h>

/* A column with more gets no likely spellings, which would make its list several times as long. */
enum { MOST_RESPELLED_CATEGORIES = 10000 };

static void add_text(kf_dictionary *texts, const char *text, kf_arena *arena) {
    kf_dictionary_add(texts, kf_span_of(text), KF_MATCH_EXACT, arena);
}

static void add_all(kf_dictionary *texts, const kf_dictionary *more, kf_arena *arena) {
    for (size_t i = 0; i < more->count; i++)
        add_text(texts, more->text[i], arena);
}

/* With the first `capitals` bytes in upper case and the others in lower, as far as they are ASCII.
 */
static void add_in_case(kf_dictionary *texts, char *text, size_t capitals, kf_arena *arena) {
    for (size_t i = 0; text[i]; i++)
        if ((text[i] | ' ') >= 'a' && (text[i] | ' ') <= 'z')
            text[i] = (char)(i < capitals ? text[i] & ~' ' : text[i] | ' ');
    add_text(texts, text, arena);
}

/* Other letter cases, and 12.0 for 12, as a column of floats is written. */
static void add_likely_spellings(kf_dictionary *texts, const char *label, kf_arena *arena) {
    size_t length = strlen(label);
    char *text = KF_NEW(arena, char, length + sizeof ".0");
    if (!text)
        return;
    memcpy(text, label, length + 1);
    add_in_case(texts, text, 0, arena);
    add_in_case(texts, text, 1, arena);
    add_in_case(texts, text, length, arena);
    memcpy(text + length, ".0", sizeof ".0");
    add_text(texts, text, arena);
}

static kf_dictionary candidates(const kf_graph *graph, size_t feature, bool with_spellings,
                                kf_arena *arena) {
    size_t column = kf_graph_column(graph, feature);
    size_t categories = graph->shape->feature[feature].categories;
    kf_dictionary texts = {0};
    add_all(&texts, &kf_schema_spelling(graph->schema)->missing, arena);
    for (size_t c = 0; c < categories; c++)
        add_text(&texts, kf_schema_category(graph->schema, column, c), arena);
    size_t respelled = with_spellings && categories <= MOST_RESPELLED_CATEGORIES ? texts.count : 0;
    for (size_t i = 0; i < respelled; i++)
        add_likely_spellings(&texts, texts.text[i], arena);
    if (with_spellings)
        add_all(&texts, kf_schema_spellings(graph->schema), arena);
    add_text(&texts, "", arena);
    for (size_t i = 0; i < KF_USUAL_MISSING_WORDS; i++)
        add_text(&texts, kf_usual_missing_words[i], arena);
    return texts;
}

/* The number that a label spells, with true and false as 1 and 0. */
static double number_for(const char *text) {
    double number;
    if (kf_parse_double(text, &number) && isfinite(number))
        return number;
    kf_span word = kf_span_of(text);
    return kf_is_word(word, "true") ? 1 : kf_is_word(word, "false") ? 0 : NAN;
}

static int by_text(const void *a, const void *b) {
    return strcmp(((const kf_graph_label *)a)->text, ((const kf_graph_label *)b)->text);
}

/* A label has a point whatever the decimal mark, so it stands for its category unread. */
static double category_of(const kf_graph *graph, size_t feature, const char *text) {
    size_t column = kf_graph_column(graph, feature);
    size_t own = kf_dictionary_find(kf_schema_categories(graph->schema, column), kf_span_of(text),
                                    KF_MATCH_EXACT);
    double read = kf_schema_category_of(graph->schema, column, text);
    return read == KF_UNSEEN && own != KF_NOT_FOUND ? (double)own : read;
}

size_t kf_graph_labels(const kf_graph *graph, size_t feature, bool with_spellings, kf_arena *arena,
                       kf_graph_label **labels) {
    const kf_graph_feature *own = &graph->feature[feature];
    kf_dictionary texts = candidates(graph, feature, with_spellings, arena);
    *labels = KF_NEW(arena, kf_graph_label, texts.count);
    if (arena->failed)
        return 0;
    size_t count = 0;
    for (const char **text = texts.text; text < texts.text + texts.count; text++) {
        double category = category_of(graph, feature, *text);
        if (isnan(category))
            (*labels)[count++] = (kf_graph_label){*text, NAN, 0, kf_graph_level(own, 0), NAN};
        else if (category >= 0 && category < graph->shape->feature[feature].categories)
            (*labels)[count++] =
                (kf_graph_label){*text, number_for(*text), own->position[(size_t)category],
                                 kf_graph_level(own, 1 + (size_t)category), category};
    }
    qsort(*labels, count, sizeof **labels, by_text);
    return count;
}
