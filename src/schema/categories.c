#include "schema/categories.h"

#include <stdio.h>

#include "schema/labels.h"
#include "schema/survey.h"

/* The rows of a label so far, up to two. */
typedef struct {
    bool is_known;
    uint8_t rows;
    uint32_t key;            /* of the first */
    const kf_single *single; /* if the first came before this table */
} tally;

static bool counts(const kf_category_source *source, size_t row) {
    const kf_spelling *spelling = source->inference->spelling;
    if (!source->target)
        return false;
    kf_spelling as_target = kf_class_spelling(*spelling, source->target);
    kf_entry target = kf_entry_at(source->target, row, &as_target);
    double weight = 1;
    if (source->weight) {
        kf_entry cell = kf_entry_at(source->weight, row, spelling);
        kf_entry_number(&cell, spelling, &weight);
    }
    return (!target.missing || target.word > KF_LABEL_IF_KNOWN) && weight != 0;
}

static uint32_t key_of(const kf_category_source *source, size_t row) {
    if (!source->key)
        return 0;
    kf_entry cell = kf_entry_at(source->key, row, source->inference->spelling);
    return (uint32_t)kf_hash_key(&cell, source->inference->spelling).exact;
}

/* Gives the count of the labels that still lack a row. A missing word is nobody's secret. */
static size_t start_tallies(const kf_category_source *source, const kf_dictionary *found,
                            const kf_field *field, tally *tallies) {
    size_t open = 0;
    for (size_t i = 0; i < found->count; i++) {
        kf_span label = kf_span_of(found->text[i]);
        tally *own = &tallies[i];
        own->is_known =
            kf_knows_label(&field->categories, found, label, source->inference->spelling);
        own->single = own->is_known ? NULL : kf_singles_find(field->singles, kf_hash_label(label));
        own->key = own->single ? own->single->key : 0;
        bool is_named = own->is_known || source->names_every_label ||
                        kf_missing_word(label.start, label.length);
        own->rows = is_named ? 2 : own->single != NULL;
        open += !is_named;
    }
    return open;
}

static kf_status count_rows(const kf_category_source *source, const kf_dictionary *found,
                            size_t open, tally *tallies) {
    const kf_spelling *spelling = source->inference->spelling;
    for (size_t row = 0; open > 0 && row < kf_table_rows(source->inference->table); row++) {
        KF_TRY(kf_poll_at_row(source->inference->job, row));
        kf_entry cell = kf_entry_at(source->column, row, spelling);
        kf_label_room room;
        kf_span label = kf_entry_written_label(&cell, spelling, &room);
        size_t index =
            label.length ? kf_dictionary_find(found, label, KF_MATCH_WRITTEN) : KF_NOT_FOUND;
        if (index == KF_NOT_FOUND || tallies[index].rows == 2 || !counts(source, row))
            continue;
        uint32_t key = key_of(source, row);
        if (key == 0 || key != tallies[index].key)
            open -= ++tallies[index].rows == 2;
        tallies[index].key = key;
    }
    return KF_OK;
}

static void name_labels(const kf_dictionary *found, const tally *tallies, kf_field *field,
                        kf_arena *scratch, kf_arena *arena) {
    const char **fresh = KF_NEW(scratch, const char *, found->count);
    size_t count = 0;
    for (size_t i = 0; fresh && i < found->count; i++)
        if (!tallies[i].is_known && tallies[i].rows == 2)
            fresh[count++] = found->text[i];
    kf_arena *home = count > 0 ? kf_own_categories(field, arena) : NULL;
    if (!home)
        return;
    kf_append_labels(&field->categories, fresh, count, home);
    arena->failed |= home->failed;
}

static void follow_singles(const kf_dictionary *found, const tally *tallies, kf_field *field,
                           kf_arena *scratch, kf_arena *arena) {
    bool *gone = KF_NEW(scratch, bool, field->singles.count);
    kf_single *more = KF_NEW(scratch, kf_single, found->count);
    size_t count = 0;
    for (size_t i = 0; gone && more && i < found->count; i++)
        if (tallies[i].single)
            gone[tallies[i].single - field->singles.single] = tallies[i].rows == 2;
        else if (tallies[i].rows == 1)
            more[count++] = (kf_single){kf_hash_label(kf_span_of(found->text[i])), tallies[i].key};
    kf_arena *home = kf_shared_arena_start(&field->singles_home, arena);
    if (!home)
        return;
    field->singles = kf_singles_change(field->singles, gone, more, count, home);
    arena->failed |= home->failed;
}

static kf_new_labels news_in(const kf_dictionary *found, const tally *tallies) {
    kf_new_labels news = {0};
    for (size_t i = 0; i < found->count; i++) {
        if (tallies[i].is_known || tallies[i].single || tallies[i].rows == 0)
            continue;
        news.count++;
        news.unnamed += tallies[i].rows == 1;
        if (!news.example || kf_compare_naturally(found->text[i], news.example) < 0)
            news.example = found->text[i];
    }
    return news;
}

static kf_status learn(const kf_category_source *source, const kf_dictionary *found,
                       kf_field *field, kf_arena *scratch, kf_arena *arena, kf_new_labels *news) {
    kf_error *error = source->inference->job->error;
    tally *tallies = KF_NEW(scratch, tally, found->count);
    KF_TRY(kf_arena_check(scratch, error));
    size_t open = start_tallies(source, found, field, tallies);
    KF_TRY(count_rows(source, found, open, tallies));
    *news = news_in(found, tallies);
    name_labels(found, tallies, field, scratch, arena);
    if (open > 0)
        follow_singles(found, tallies, field, scratch, arena);
    return kf_arena_check(scratch->failed ? scratch : arena, error);
}

kf_status kf_learn_categories(const kf_category_source *source, const kf_dictionary *found,
                              kf_field *field, kf_arena *arena, kf_new_labels *news) {
    kf_arena scratch = {0};
    kf_status status = learn(source, found, field, &scratch, arena, news);
    kf_arena_free(&scratch);
    return status;
}

static double category_of(const kf_schema *schema, const kf_field *field, const char *text) {
    kf_entry cell = kf_entry_of_text(text, &schema->spelling);
    return kf_index_of_label(&field->categories, KF_MATCH_ALIKE, &cell, &schema->spelling);
}

double kf_schema_category_of(const kf_schema *schema, size_t column, const char *text) {
    return category_of(schema, &schema->field[column], text);
}

const kf_dictionary *kf_schema_categories(const kf_schema *schema, size_t column) {
    return &schema->field[column].categories;
}

const kf_dictionary *kf_schema_spellings(const kf_schema *schema) {
    return &schema->spellings;
}

void kf_remember_spellings(kf_schema *schema, const kf_field *field, const kf_dictionary *met,
                           kf_arena *arena) {
    for (size_t i = 0; i < met->count && schema->spellings.count < KF_MOST_SPELLINGS; i++) {
        kf_span text = kf_span_of(met->text[i]);
        double category = category_of(schema, field, text.start);
        bool is_plain = isnan(category)
                            ? kf_missing_word(text.start, text.length)
                            : category == KF_UNSEEN ||
                                  !strcmp(field->categories.text[(size_t)category], text.start);
        if (!is_plain)
            kf_dictionary_add(&schema->spellings, text, KF_MATCH_EXACT, arena);
    }
}

kf_arena *kf_own_categories(kf_field *field, kf_arena *arena) {
    if (field->owns_categories)
        return kf_shared_arena_get(field->categories_home);
    kf_arena *home = kf_shared_arena_start(&field->categories_home, arena);
    if (!home)
        return NULL;
    field->categories = kf_dictionary_copy(&field->categories, home);
    field->owns_categories = true;
    arena->failed |= home->failed;
    return arena->failed ? NULL : home;
}

/* Most updates bring no new label, and so copy none. */
static void borrow_categories(kf_field *field, const kf_field *other, kf_arena *arena) {
    field->categories = other->categories;
    field->singles = other->singles;
    field->categories_home = other->categories_home;
    field->singles_home = other->singles_home;
    if (other->categories_home)
        kf_arena_hold(arena, other->categories_home);
    if (other->singles_home)
        kf_arena_hold(arena, other->singles_home);
}

static void absorb_singles(kf_field *field, kf_singles others, kf_arena *arena) {
    kf_arena *home = kf_shared_arena_start(&field->singles_home, arena);
    kf_single *more = home ? kf_copy(home, others.single, others.count, sizeof *more) : NULL;
    if (more)
        field->singles = kf_singles_change(field->singles, NULL, more, others.count, home);
    arena->failed |= home && home->failed;
}

void kf_absorb_categories(kf_field *field, const kf_field *other, uint32_t *map, kf_arena *arena) {
    if (!field->categories_home && !field->singles_home) {
        borrow_categories(field, other, arena);
        for (uint32_t c = 0; map && c < other->categories.count; c++)
            map[c] = c;
        return;
    }
    kf_arena *home = kf_own_categories(field, arena);
    if (!home)
        return;
    kf_dictionary_add_all(&field->categories, &other->categories, map, home);
    arena->failed |= home->failed;
    absorb_singles(field, other->singles, arena);
}

/* The learner keeps its index, so it gets a name that no cell can have: cells are trimmed. */
static void unname(kf_field *field, const double *rows_of, size_t judged, kf_arena *scratch,
                   kf_arena *arena) {
    kf_dictionary named = field->categories;
    kf_single *more = KF_NEW(scratch, kf_single, judged);
    kf_arena *home = kf_shared_arena_start(&field->categories_home, arena);
    if (!more || !home)
        return;
    size_t count = 0;
    field->categories = (kf_dictionary){0};
    for (size_t c = 0; c < named.count; c++) {
        kf_span label = kf_span_of(named.text[c]);
        char stand_in[32];
        bool is_single =
            c < judged && rows_of[c] < 2 && !kf_missing_word(label.start, label.length);
        if (is_single || (c < judged && *label.start == ' ')) { /* a merge may have moved one */
            more[count++] = (kf_single){kf_hash_label(label)};
            snprintf(stand_in, sizeof stand_in, " unnamed %zu", c);
            label = kf_span_of(stand_in);
        }
        kf_dictionary_add(&field->categories, label, KF_MATCH_EXACT, home);
    }
    arena->failed |= home->failed;
    absorb_singles(field, (kf_singles){count, more}, arena);
}

kf_status kf_schema_unname_singles(const kf_schema *old, const double *const *rows_of,
                                   kf_arena *arena, kf_error *error, const kf_schema **schema) {
    kf_schema *copy;
    KF_TRY(kf_schema_unite(schema, 1, 0, arena, error, &copy, NULL));
    kf_arena scratch = {0};
    for (size_t j = 0; j < old->shape.features; j++)
        if (old->shape.feature[j].categorical)
            unname(&copy->field[old->column_of[j]], rows_of[j], old->shape.feature[j].categories,
                   &scratch, arena);
    arena->failed |= scratch.failed;
    kf_arena_free(&scratch);
    copy->names_singles = false;
    *schema = copy;
    return kf_schema_seal(copy, arena, error);
}
