#include "export/words.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "export/export.h"
#include "text/slots.h"

/* clang-format off */
static const char SCORING[] =
    "/* The terms are in the order of their hashes. */\n"
    "typedef struct {\n"
    "    long terms, outputs;\n"
    "    const uint32_t *hash;\n"
    "    const double *weights; /* of the constant, and then of each term */\n"
    "    double centre, scale;  /* the scale is 0 for classes */\n"
    "    float *sums;\n"
    "} lexicon;\n"
    "\n"
    "static void add_term(void *context, kf_term_kind kind, uint32_t hash, const char *start,\n"
    "                     const char *end) {\n"
    "    const lexicon *own = (const lexicon *)context;\n"
    "    long low = 0, high = own->terms;\n"
    "    (void)kind, (void)start, (void)end;\n"
    "    while (low < high)\n"
    "        if (own->hash[(low + high) / 2] < hash)\n"
    "            low = (low + high) / 2 + 1;\n"
    "        else\n"
    "            high = (low + high) / 2;\n"
    "    for (long k = 0; own->hash[low] == hash && k < own->outputs; k++)\n"
    "        own->sums[k] += (float)own->weights[(1 + low) * own->outputs + k];\n"
    "}\n"
    "\n"
    "static void score_text(lexicon own, const char *text, double *scores) {\n"
    "    float sums[WORD_OUTPUTS] = {0};\n"
    "    own.sums = sums;\n"
    "    size_t words = text ? kf_split_text(text, text + strlen(text), add_term, &own) : 0;\n"
    "    double top = -HUGE_VAL, total = 0;\n"
    "    for (long k = 0; words && k < own.outputs; k++)\n"
    "        top = fmax(top, sums[k] = (float)own.weights[k] + sums[k] / sqrtf((float)words));\n"
    "    for (long k = 0; k < WORD_OUTPUTS; k++)\n"
    "        total += scores[k] = words && k < own.outputs ? exp(sums[k] - top) : 0;\n"
    "    for (long k = 0; words && k < own.outputs; k++) {\n"
    "        double odds = sums[k] - top - log(fmax(total - scores[k], 1e-300));\n"
    "        scores[k] = fmax(fmin(odds, MOST_LOG_ODDS) - LEAST_LOG_ODDS, 0);\n"
    "    }\n"
    "    if (own.scale > 0)\n"
    "        *scores = words ? own.centre + own.scale * sums[0] : (double)NAN;\n"
    "}\n";
/* clang-format on */

typedef struct {
    uint32_t hash;
    const float *values;
} term;

static int by_hash(const void *a, const void *b) {
    const term *x = a, *y = b;
    return (x->hash > y->hash) - (x->hash < y->hash);
}

static size_t list_terms(const kf_lexicon *lexicon, term *terms) {
    size_t count = 0;
    for (size_t index = 0; index < lexicon->buckets.count; index++) {
        const kf_bucket *bucket = kf_bucket_at(lexicon, index);
        for (size_t way = 0; way < KF_WAYS; way++)
            if (kf_slot_counts(bucket, way))
                terms[count++] =
                    (term){bucket->hash[way], bucket->values + way * kf_slot_width(lexicon)};
    }
    qsort(terms, count, sizeof *terms, by_hash);
    return count;
}

static void write_weights(const float *weights, size_t count, kf_writer *out) {
    for (size_t k = 0; k < count; k++)
        kf_print(out, "%s,", kf_format_rounded(weights[k], 9).text);
    kf_print(out, "\n");
}

/* The hashes end in 0, which no term has. */
static void write_lexicon(const kf_lexicon *lexicon, size_t column, kf_arena *scratch,
                          kf_writer *out) {
    term *terms = KF_NEW(scratch, term, lexicon->buckets.count * KF_WAYS);
    size_t count = terms ? list_terms(lexicon, terms) : 0;
    kf_print(out, "\nstatic const uint32_t HASHES_%zu[] = {", column);
    for (size_t i = 0; i < count; i++)
        kf_print(out, "%s%uu,", i % 8 ? "" : "\n", (unsigned)terms[i].hash);
    kf_print(out, "0};\nstatic const double WEIGHTS_%zu[] = {\n", column);
    kf_weigher weigher;
    kf_weigher_start(lexicon, &weigher);
    float room[KF_MOST_WORD_CLASSES];
    kf_whole_constant(lexicon, room);
    write_weights(room, lexicon->outputs, out);
    for (size_t i = 0; i < count; i++)
        write_weights(kf_whole_weights(&weigher, terms[i].values, room), lexicon->outputs, out);
    kf_print(out, "};\nstatic const lexicon LEXICON_%zu = {%zu, %zu, HASHES_%zu, WEIGHTS_%zu, ",
             column, count, lexicon->outputs, column, column);
    kf_print(out, "%s, %s, NULL};\n", kf_c_real(lexicon->centre).text,
             kf_c_real(lexicon->classifies ? 0 : lexicon->scale).text);
}

size_t kf_first_scored_text(const kf_schema *schema) {
    for (size_t j = 0; j < kf_schema_columns(schema); j++)
        if (kf_schema_scores_words(schema, j))
            return j;
    return KF_NOT_FOUND;
}

static void write_scoring(const kf_schema *schema, size_t column, kf_writer *out) {
    kf_print(out, "    score_text(LEXICON_%zu, text_at(%zu, texts), scores);\n", column, column);
    for (size_t j = 0; j < kf_schema_shape(schema)->features; j++) {
        const kf_derived *derived = kf_schema_derived(schema, j);
        if (derived && derived->source == KF_WORD_SCORE && derived->column == column &&
            derived->index < KF_MOST_WORD_CLASSES)
            kf_print(out, "    derived[%zu] = scores[%u];\n", j, (unsigned)derived->index);
    }
}

void kf_write_c_words(const kf_schema *schema, kf_arena *scratch, kf_writer *out, kf_writer *body) {
    kf_print(out, "\nenum { WORD_OUTPUTS = %zu };\n",
             kf_lexicon_outputs(kf_schema_shape(schema)->classes));
    kf_print(out, "static const double LEAST_LOG_ODDS = %s, MOST_LOG_ODDS = %s;\n",
             kf_c_real(KF_LEAST_LOG_ODDS).text, kf_c_real(KF_MOST_LOG_ODDS).text);
    kf_print(out, "%s", SCORING);
    for (size_t j = 0; j < kf_schema_columns(schema); j++)
        if (kf_schema_scores_words(schema, j))
            write_lexicon(kf_schema_lexicon(schema, j), j, scratch, out);
    kf_print(body, "    double scores[WORD_OUTPUTS];\n");
    for (size_t j = 0; j < kf_schema_columns(schema); j++)
        if (kf_schema_scores_words(schema, j))
            write_scoring(schema, j, body);
}
