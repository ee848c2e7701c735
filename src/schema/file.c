/* A schema in the model file. docs/format.md gives the layout. */
#include "schema/categories.h"
#include "schema/pairs.h"
#include "schema/survey.h"
#include "schema/texts.h"
#include "table/bounds.h"

enum { LEAST_TEXT_BYTES = 4, LATE_CATEGORY = KF_COLUMN_TIME + 1, DERIVED };
enum { MARKS_THOUSANDS = 1, HAS_ORIGIN = 2 }; /* the flags */

static void save_texts(const kf_dictionary *texts, kf_writer *out) {
    kf_write_u32(out, (uint32_t)texts->count);
    for (size_t i = 0; i < texts->count; i++)
        kf_write_text(out, texts->text[i]);
}

static void save_derived(const kf_derived *derived, kf_writer *out) {
    kf_write_u8(out, DERIVED);
    kf_write_u32(out, derived->column);
    kf_write_u8(out, (uint8_t)derived->source);
    kf_write_u32(out, derived->index);
    kf_write_u32(out, derived->other);
}

/* In the order of their features, which the file therefore need not number. */
static void save_kinds(const kf_schema *schema, kf_writer *out) {
    for (size_t feature = 0; feature < schema->shape.features;) {
        const kf_derived *derived = kf_schema_derived(schema, feature);
        if (derived) {
            save_derived(derived, out);
            feature++;
            continue;
        }
        const kf_field *field = &schema->field[schema->column_of[feature]];
        bool is_old_number = field->was_number && feature == field->number_feature;
        kf_column_kind kind = is_old_number ? KF_COLUMN_NUMBER : field->kind;
        kf_write_u8(out, field->is_late && !is_old_number ? LATE_CATEGORY : (uint8_t)kind);
        kf_write_u32(out, schema->column_of[feature]);
        if (kind == KF_COLUMN_CATEGORY)
            save_texts(&field->categories, out);
        feature += kf_features_of(kind);
    }
    kf_write_u8(out, KF_COLUMN_EMPTY);
}

static void save_clocks(const kf_schema *schema, kf_writer *out) {
    for (size_t j = 0; j < schema->names.count; j++) {
        const kf_clock *clock = &schema->field[j].clock;
        if (!clock->zone && clock->offsets.count == 0)
            continue;
        kf_write_u32(out, (uint32_t)j + 1);
        kf_write_text(out, clock->zone ? clock->zone : "");
        save_texts(&clock->offsets, out);
    }
    kf_write_u32(out, 0);
}

void kf_schema_save(const kf_schema *schema, bool slim, kf_writer *out) {
    save_texts(&schema->names, out);
    save_texts(&schema->ignored, out);
    for (size_t j = 0; j < schema->ignored.count; j++)
        kf_write_u8(out, (uint8_t)schema->omission[j].reason);
    save_kinds(schema, out);
    kf_write_text(out, schema->target);
    save_texts(&schema->classes, out);
    kf_write_u8(out, schema->weight != NULL);
    if (schema->weight)
        kf_write_text(out, schema->weight);
    kf_write_u8(out, (uint8_t)schema->spelling.decimal);
    kf_write_u8(out, HAS_ORIGIN | (schema->spelling.thousands ? MARKS_THOUSANDS : 0));
    kf_write_u8(out, (uint8_t)schema->spelling.date_order);
    save_texts(&schema->spelling.missing, out);
    kf_write_u8(out, schema->spelling.format_1_labels);
    save_texts(&schema->spelling.kept, out);
    save_texts(&schema->inputs, out);
    save_texts(&schema->aliases, out);
    save_clocks(schema, out);
    for (size_t j = 0; j < schema->ignored.count; j++)
        kf_recurrence_save(slim ? &(kf_recurrence){0} : &schema->omission[j].recurrence, out);
    kf_write_u8(out, schema->names_singles);
    for (size_t j = 0; j < schema->names.count; j++)
        if (schema->field[j].kind == KF_COLUMN_CATEGORY)
            kf_singles_save(slim ? (kf_singles){0} : schema->field[j].singles, out);
    kf_save_words(schema, slim, out);
    kf_save_pairs(schema, slim, out);
    save_texts(&schema->spellings, out);
}

typedef enum { NAMES, LABELS } text_kind; /* only a name may be empty */

static uint8_t load_choice(kf_reader *in, int least, int most) {
    uint8_t choice = kf_read_u8(in);
    return kf_expect(in, choice >= least && choice <= most) ? choice : (uint8_t)least;
}

static kf_dictionary load_texts(kf_reader *in, size_t most, text_kind kind, kf_arena *arena) {
    kf_dictionary texts = {0};
    size_t count = kf_read_count(in, LEAST_TEXT_BYTES);
    for (size_t i = 0; i < count && kf_expect(in, count <= most); i++) {
        kf_span text = {.length = kf_read_count(in, 1)};
        text.start = kf_read(in, text.length);
        if (!text.start || !kf_expect(in, !memchr(text.start, 0, text.length)) ||
            !kf_expect(in, text.length > 0 || kind == NAMES))
            break;
        kf_expect(in, kf_dictionary_add(&texts, text, KF_MATCH_EXACT, arena) == i);
    }
    return texts;
}

static void load_categories(kf_reader *in, kf_field *field, kf_arena *arena) {
    kf_arena *home = kf_own_categories(field, arena);
    if (!home)
        return;
    field->categories = load_texts(in, KF_MOST_CATEGORIES, LABELS, home);
    arena->failed |= home->failed;
}

static void load_singles(kf_reader *in, kf_schema *schema, kf_arena *arena) {
    schema->names_singles = in->version < 3 || load_choice(in, false, true);
    for (size_t j = 0; in->version >= 3 && j < schema->names.count; j++) {
        kf_field *field = &schema->field[j];
        kf_arena *home = field->kind == KF_COLUMN_CATEGORY
                             ? kf_shared_arena_start(&field->singles_home, arena)
                             : NULL;
        if (home)
            field->singles = kf_singles_load(in, home);
        arena->failed |= home && home->failed;
    }
}

static void load_derived(kf_reader *in, kf_schema *schema, size_t column, kf_arena *arena) {
    kf_derived derived = {.column = (uint32_t)column,
                          .source = load_choice(in, 0, KF_DERIVATIONS - 1)};
    derived.index = kf_read_u32(in);
    derived.other = kf_read_u32(in);
    if (derived.source == KF_ENTITY_INPUT && schema->field[column].kind == KF_COLUMN_EMPTY)
        kf_schema_settle(schema, &schema->field[column], KF_COLUMN_ENTITY);
    size_t next = schema->shape.features;
    kf_expect(in, derived.index < KF_MOST_CLASSES && derived.other < schema->names.count &&
                      kf_schema_derive(schema, derived, arena) == next);
}

static void load_kinds(kf_reader *in, kf_schema *schema, kf_arena *arena) {
    int last = in->version == 1 ? KF_COLUMN_TIME : in->version == 2 ? LATE_CATEGORY : DERIVED;
    for (int code; (code = load_choice(in, 0, last)) != KF_COLUMN_EMPTY;) {
        size_t column = kf_read_u32(in);
        if (!kf_expect(in, column < schema->names.count))
            return;
        if (code == DERIVED) {
            load_derived(in, schema, column, arena);
            continue;
        }
        kf_field *field = &schema->field[column];
        field->is_late = code == LATE_CATEGORY;
        if (!kf_expect(in, field->kind == KF_COLUMN_EMPTY ||
                               (field->kind == KF_COLUMN_ENTITY && code == KF_COLUMN_CATEGORY) ||
                               (field->is_late && field->kind == KF_COLUMN_NUMBER)))
            return;
        kf_schema_settle(schema, field, field->is_late ? KF_COLUMN_CATEGORY : (kf_column_kind)code);
        if (field->kind == KF_COLUMN_CATEGORY)
            load_categories(in, field, arena);
    }
    kf_expect(in, schema->shape.features > 0);
}

/* Gives the flags. */
static int load_spelling(kf_reader *in, kf_spelling *spelling, kf_arena *arena) {
    spelling->decimal = load_choice(in, KF_DECIMAL_POINT, KF_DECIMAL_COMMA);
    int flags =
        load_choice(in, 0, in->version == 1 ? MARKS_THOUSANDS : MARKS_THOUSANDS | HAS_ORIGIN);
    spelling->thousands = flags & MARKS_THOUSANDS;
    spelling->format_1_labels = in->version == 1;
    spelling->date_order = load_choice(in, KF_DATES_AUTO, KF_DATES_MONTH_FIRST);
    kf_dictionary words = load_texts(in, SIZE_MAX, NAMES, arena);
    kf_spelling_add_missing(spelling, words.text, words.count, arena);
    return flags;
}

static void load_clocks(kf_reader *in, kf_schema *schema, kf_arena *arena) {
    for (size_t last = 0, next; (next = kf_read_u32(in)) != 0; last = next) {
        if (!kf_expect(in, next > last && next <= schema->names.count))
            return;
        kf_field *field = &schema->field[next - 1];
        const char *zone = kf_read_text(in, arena);
        field->clock.zone = zone && *zone ? zone : NULL;
        field->clock.offsets = load_texts(in, KF_MOST_OFFSETS, LABELS, arena);
        kf_expect(in, field->kind != KF_COLUMN_EMPTY);
    }
}

static void load_origin(kf_reader *in, kf_schema *schema, kf_arena *arena) {
    schema->spelling.format_1_labels = load_choice(in, false, true);
    schema->spelling.kept = load_texts(in, KF_USUAL_MISSING_WORDS, LABELS, arena);
    schema->inputs = load_texts(in, KF_MOST_COLUMNS, NAMES, arena);
    schema->aliases = load_texts(in, KF_MOST_COLUMNS, NAMES, arena);
    load_clocks(in, schema, arena);
    for (size_t j = 0; j < schema->ignored.count; j++)
        schema->omission[j].recurrence = kf_recurrence_load(in);
}

kf_status kf_schema_load(kf_reader *in, kf_arena *arena, kf_error *error,
                         const kf_schema **schema) {
    kf_dictionary names = load_texts(in, KF_MOST_COLUMNS, NAMES, arena);
    kf_dictionary ignored = load_texts(in, SIZE_MAX, NAMES, arena);
    kf_schema *loaded = kf_schema_new(names.count + ignored.count, arena);
    if (!loaded)
        return kf_fail_no_memory(error);
    loaded->names = names;
    loaded->ignored = ignored;
    for (size_t j = 0; j < ignored.count; j++)
        loaded->omission[j].reason = load_choice(in, KF_ASKED, KF_REASONS - 1);
    load_kinds(in, loaded, arena);
    loaded->target = kf_read_text(in, arena);
    loaded->classes = load_texts(in, KF_MOST_CLASSES, LABELS, arena);
    if (load_choice(in, false, true))
        loaded->weight = kf_read_text(in, arena);
    if (load_spelling(in, &loaded->spelling, arena) & HAS_ORIGIN)
        load_origin(in, loaded, arena);
    load_singles(in, loaded, arena);
    if (in->version >= 3) {
        kf_load_words(in, loaded, arena);
        kf_load_pairs(in, loaded, arena);
        loaded->spellings = load_texts(in, KF_MOST_SPELLINGS, LABELS, arena);
    }
    KF_TRY(kf_reader_check(in, arena, "schema", error));
    *schema = loaded;
    return kf_schema_seal(loaded, arena, error);
}
