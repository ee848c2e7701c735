#include "export/derived.h"

#include <inttypes.h>
#include <stdlib.h>

#include "export/export.h"
#include "export/words.h"
#include "schema/pairs.h"

/* The bytes of a header, which the build has spelled as numbers. */
static const char ENTITY_RULE[] = {
#include <history/entity.h.inc>
    0};

/* clang-format off */
static const char READING[] =
    "static inline double value_at(long j, const double *numbers, const char *const *texts) {\n"
    "    long column = FEATURES[j].column;\n"
    "    return place_of(&FEATURES[j], numbers ? numbers[column] : (double)NAN,\n"
    "                    texts ? texts[column] : NULL).value;\n"
    "}\n"
    "\n"
    "static inline const char *text_at(long column, const char *const *texts) {\n"
    "    if (!texts || !texts[column])\n"
    "        return NULL;\n"
    "    kf_span text = kf_trim(texts[column]);\n"
    "    for (const char *const *word = MISSING_WORDS; *word; word++)\n"
    "        if (strlen(*word) == text.length && memcmp(text.start, *word, text.length) == 0)\n"
    "            return \"\";\n"
    "    for (const char *const *word = NAMED_MISSING; *word && !kf_is_short_code(text); word++)\n"
    "        if (kf_alike(text, kf_span_of(*word)))\n"
    "            return \"\";\n"
    "    return texts[column];\n"
    "}\n"
    "\n"
    "/* The place of a key among rising ones. It is `count` if they lack it. */\n"
    "static inline long place_among(const uint64_t *keys, long count, uint64_t key) {\n"
    "    long low = 0, high = count;\n"
    "    while (low < high)\n"
    "        if (keys[(low + high) / 2] < key)\n"
    "            low = (low + high) / 2 + 1;\n"
    "        else\n"
    "            high = (low + high) / 2;\n"
    "    return low < count && keys[low] == key ? low : count;\n"
    "}\n"
    "\n"
    "static inline uint64_t code_at(long j, const double *numbers, const char *const *texts) {\n"
    "    double category = value_at(j, numbers, texts);\n"
    "    return isnan(category) ? 0 : (uint64_t)(category + 2);\n"
    "}\n";

static const char ENTITIES[] =
    "static uint64_t name_at(long column, const double *numbers, const char *const *texts) {\n"
    "    char spelled[40] = \"\";\n"
    "    const char *name = text_at(column, texts);\n"
    "    if (!name && numbers && fabs(numbers[column]) < 1e17)\n"
    "        snprintf(spelled, sizeof spelled, \"%.17g\", numbers[column]);\n"
    "    kf_span text = kf_trim(name ? name : spelled), digits = kf_whole_digits(text, DECIMAL_MARK);\n"
    "    if (digits.length && is_missing(scan_numeral(text, DECIMAL_MARK).value))\n"
    "        return 0;\n"
    "    text = digits.length ? digits : text;\n"
    "    return text.length ? kf_hash_name(text.start, text.start + text.length) : 0;\n"
    "}\n"
    "\n"
    "/* `past` is the time of an entity's last row and then its floats, or NULL. */\n"
    "static void add_entity(const double *past, double time, const double *usual, double *derived) {\n"
    "    float own[KF_MOST_ENTITY_FLOATS] = {0}, inputs[KF_MOST_ENTITY_FLOATS];\n"
    "    for (int i = 0; past && i < kf_entity_floats(&PLAN); i++)\n"
    "        own[i] = (float)past[1 + i];\n"
    "    double gap = past ? (time - *past) / DAY : 0;\n"
    "    kf_entity_inputs(&PLAN, past && kf_follows(own, gap) ? own : NULL, gap, usual, inputs);\n"
    "    for (int i = 0; i < kf_entity_input_count(&PLAN); i++)\n"
    "        derived[i] = inputs[i];\n"
    "}\n";
/* clang-format on */

kf_status kf_check_derived(const kf_schema *schema, const kf_events *events, bool is_c,
                           kf_error *error) {
    size_t worded = kf_first_scored_text(schema), entities = 0;
    if (!is_c && worded != KF_NOT_FOUND)
        return kf_fail(error, KF_UNSUPPORTED,
                       "a graph, and so ONNX, cannot read the words of column \"%s\". Export the "
                       "model as c or slim, or train it with that column in ignore or categorical",
                       kf_schema_column_name(schema, worded));
    if (!is_c && events && events->columns > 0)
        return kf_fail(error, KF_UNSUPPORTED,
                       "a graph, and so ONNX, cannot look up the entities of column \"%s\". Export "
                       "the model as c or slim",
                       kf_schema_column_name(schema, events->column[0].column));
    for (size_t e = 0; events && e < events->columns; e++)
        entities += events->column[e].past.count;
    if (entities > KF_MOST_EXPORTED_ENTITIES)
        return kf_fail(
            error, KF_UNSUPPORTED,
            "a C file holds at most %d entities, and the model has %zu. Export it as slim",
            KF_MOST_EXPORTED_ENTITIES, entities);
    return KF_OK;
}

static void write_missing_words(const kf_spelling *spelling, kf_writer *out) {
    kf_print(out, "\nstatic const char *const MISSING_WORDS[] = {");
    for (size_t i = 0; i < KF_USUAL_MISSING_WORDS + spelling->missing.count; i++) {
        const char *word = i < KF_USUAL_MISSING_WORDS
                               ? kf_usual_missing_words[i]
                               : spelling->missing.text[i - KF_USUAL_MISSING_WORDS];
        if (kf_dictionary_find(&spelling->kept, kf_span_of(word), KF_MATCH_EXACT) != KF_NOT_FOUND)
            continue;
        kf_write_c_literal(word, out);
        kf_print(out, ", ");
    }
    kf_print(out, "NULL};\nstatic const char *const NAMED_MISSING[] = {");
    for (size_t i = 0; i < spelling->missing.count; i++) {
        kf_write_c_literal(spelling->missing.text[i], out);
        kf_print(out, ", ");
    }
    kf_print(out, "NULL};\n\n");
}

static int by_key(const void *a, const void *b) {
    const kf_item *x = *(const kf_item *const *)a, *y = *(const kf_item *const *)b;
    return (x->key > y->key) - (x->key < y->key);
}

/* Writes the keys of the items that rank high enough, and gives those items in that order. */
static size_t write_keys(const kf_map *map, double least, size_t name, kf_arena *scratch,
                         kf_writer *out, const kf_item ***items) {
    size_t count = 0;
    *items = KF_NEW(scratch, const kf_item *, map->count);
    for (size_t place = 0; *items && place < map->count; place++)
        if (kf_map_item(map, place)->rank >= least)
            (*items)[count++] = kf_map_item(map, place);
    if (count > 0)
        qsort((void *)*items, count, sizeof(const kf_item *), by_key);
    kf_print(out, "\nenum { COUNT_%zu = %zu };\nstatic const uint64_t KEYS_%zu[] = {", name, count,
             name);
    for (size_t i = 0; i < count; i++)
        kf_print(out, "%s%" PRIu64 "u,", i % 4 ? "" : "\n", (*items)[i]->key);
    kf_print(out, "0};\nstatic const double VALUES_%zu[] = {\n", name);
    return count;
}

/* The last value is for a key that it lacks. */
static void write_pair(const kf_schema *schema, const kf_derived *derived, kf_arena *scratch,
                       kf_writer *out, kf_writer *body) {
    const kf_pair *pair = kf_pair_of(schema, derived);
    const kf_item **items;
    size_t j = derived->feature;
    size_t count = write_keys(&pair->items, KF_FEWEST_IN_A_PAIR, j, scratch, out, &items);
    for (size_t i = 0; i < count; i++)
        kf_print(out, "%s,%s", kf_c_real(kf_pair_input(pair, items[i], derived->index)).text,
                 i % 4 == 3 ? "\n" : "");
    kf_print(out, "0};\n");
    kf_print(body,
             "    derived[%zu] = VALUES_%zu[place_among(KEYS_%zu, COUNT_%zu,\n"
             "        code_at(%zu, numbers, texts) << %d | code_at(%zu, numbers, texts))];\n",
             j, j, j, j, kf_schema_first_feature(schema, derived->column), KF_PAIR_BITS,
             kf_schema_first_feature(schema, derived->other));
}

static void write_entity_column(const kf_entity_column *column, kf_arena *scratch, kf_writer *out,
                                kf_writer *body) {
    const kf_item **items;
    size_t j = column->first_feature, width = 1 + column->past.values;
    size_t count = write_keys(&column->past, -INFINITY, j, scratch, out, &items);
    for (size_t i = 0; i < count; i++) {
        kf_print(out, "%s,", kf_c_real(items[i]->rank).text);
        for (size_t at = 0; at + 1 < width; at++)
            kf_print(out, "%s,",
                     isfinite(items[i]->value[at]) ? kf_format_rounded(items[i]->value[at], 9).text
                                                   : "0");
        kf_print(out, "\n");
    }
    kf_print(out, "0};\n");
    kf_print(body,
             "    at = place_among(KEYS_%zu, COUNT_%zu, name_at(%u, numbers, texts));\n"
             "    add_entity(at < COUNT_%zu ? VALUES_%zu + at * %zu : NULL, time, usual, derived + "
             "%zu);\n",
             j, j, (unsigned)column->column, j, j, width, j);
}

static void write_entities(const kf_events *events, kf_arena *scratch, kf_writer *out,
                           kf_writer *body) {
    const kf_entity_plan *plan = &events->plan;
    kf_print(out,
             "\n%s\nstatic const double DAY = %s;\nstatic const kf_entity_plan PLAN = {%d, %d, {",
             ENTITY_RULE, kf_c_real(events->unit).text, plan->rates, plan->numbers);
    for (int k = 0; k < KF_MOST_RATES; k++)
        kf_print(out, "%s, ", kf_c_real(plan->prior[k]).text);
    kf_print(out, "}};\n\n%s", ENTITIES);
    kf_print(body, "    long at;\n    double time = value_at(%u, numbers, texts), usual[] = {",
             (unsigned)events->time);
    for (int n = 0; n < plan->numbers; n++)
        kf_print(body, "value_at(%u, numbers, texts), ", (unsigned)events->number[n]);
    kf_print(body, "0};\n");
    for (size_t e = 0; e < events->columns; e++)
        write_entity_column(&events->column[e], scratch, out, body);
}

static void write_parts(const kf_schema *schema, const kf_events *events, kf_arena *scratch,
                        kf_writer *out, kf_writer *body) {
    write_missing_words(kf_schema_spelling(schema), out);
    kf_print(out, "%s", READING);
    if (kf_first_scored_text(schema) != KF_NOT_FOUND)
        kf_write_c_words(schema, scratch, out, body);
    if (events && events->columns > 0)
        write_entities(events, scratch, out, body);
    for (size_t j = 0; j < kf_schema_shape(schema)->features; j++) {
        const kf_derived *derived = kf_schema_derived(schema, j);
        if (derived && derived->source == KF_PAIR_INPUT)
            write_pair(schema, derived, scratch, out, body);
        if (derived && derived->source == KF_GAP)
            kf_print(body,
                     "    derived[%zu] = value_at(%zu, numbers, texts) - value_at(%zu, numbers, "
                     "texts);\n",
                     j, kf_schema_first_feature(schema, derived->column),
                     kf_schema_first_feature(schema, derived->other));
    }
    kf_print(body, "    (void)value_at, (void)text_at, (void)place_among, (void)code_at;\n");
}

void kf_write_c_derived(const kf_schema *schema, const kf_events *events, kf_arena *scratch,
                        kf_writer *out) {
    kf_writer body = {0};
    kf_print(&body, "    (void)numbers, (void)texts, (void)derived;\n"
                    "    (void)kf_split_text, (void)kf_hash_name, (void)kf_is_short_code;\n");
    if (kf_schema_derives(schema))
        write_parts(schema, events, scratch, out, &body);
    kf_print(out, "\nstatic void derive(const double *numbers, const char *const *texts, double "
                  "*derived) {\n");
    kf_write(out, body.bytes, body.size);
    kf_print(out, "}\n");
    out->failed |= body.failed;
    kf_writer_free(&body);
}
