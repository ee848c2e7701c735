#include "schema/texts.h"

#include <math.h>

#include "base/random.h"
#include "base/sizes.h"
#include "table/bounds.h"
#include "text/learn.h"

enum { ROWS_PER_TASK = 256 };

/* In the model file. */
enum { HAS_WORDS = 1, CAME_LATE = 2, HAS_RECURRENCE = 4, HAS_LEXICON = 8 };

bool kf_schema_has_words(const kf_schema *schema) {
    for (size_t j = 0; j < schema->names.count; j++)
        if (schema->field[j].has_words)
            return true;
    return false;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static kf_span text_of(const kf_entry *cell, const kf_spelling *spelling, kf_label_room *room) {
    return cell->type == KF_TEXT && !cell->missing ? cell->text
                                                   : kf_entry_label(cell, spelling, room);
}

kf_span kf_schema_text(const kf_schema *schema, const kf_column *column, size_t row,
                       kf_label_room *room) {
    kf_entry cell = kf_entry_at(column, row, &schema->spelling);
    return text_of(&cell, &schema->spelling, room);
}

static kf_status check_length(kf_span text, kf_error *error) {
    if (text.length <= KF_LONGEST_TEXT)
        return KF_OK;
    return kf_fail(error, KF_BAD_DATA, "a text may have at most %d bytes, and this one has %zu",
                   KF_LONGEST_TEXT, text.length);
}

static kf_status read_text(const kf_reading_plan *plan, const kf_column *column, size_t row,
                           kf_label_room *room, kf_error *error, kf_span *text) {
    kf_entry cell = column ? kf_entry_at(column, row, &plan->spelling) : (kf_entry){KF_TEXT};
    *text = text_of(&cell, &plan->spelling, room);
    if (!column || check_length(*text, error) == KF_OK)
        return KF_OK;
    kf_table_blame(plan->table, (int64_t)row, column->name, error);
    return KF_BAD_DATA;
}

static bool is_score_of(const kf_derived *derived, size_t column) {
    return derived->source == KF_WORD_SCORE && derived->column == column;
}

/* A merge can leave a score for a class that the lexicon has no room for. */
static void point_at_scores(const kf_schema *schema, size_t column, const double *scores,
                            kf_values *feature) {
    static const double RULED_OUT = 0;
    size_t outputs = schema->field[column].lexicon->outputs;
    for (size_t i = 0; i < schema->derived_count; i++) {
        const kf_derived *each = &schema->derived[i];
        if (is_score_of(each, column))
            feature[each->feature] = each->index < outputs
                                         ? (kf_values){(const char *)(scores + each->index),
                                                       (ptrdiff_t)(outputs * sizeof *scores)}
                                         : (kf_values){(const char *)&RULED_OUT};
    }
}

typedef struct {
    const kf_reading_plan *plan;
    const kf_column *column; /* or NULL */
    const kf_lexicon *lexicon;
    double *scores;
} scoring;

static kf_status score_rows(void *context, size_t task, size_t worker, kf_job *job) {
    (void)worker;
    const scoring *work = context;
    size_t end = kf_least((task + 1) * ROWS_PER_TASK, kf_table_rows(work->plan->table));
    for (size_t row = task * ROWS_PER_TASK; row < end; row++) {
        kf_label_room room;
        kf_span text;
        KF_TRY(read_text(work->plan, work->column, row, &room, job->error, &text));
        kf_lexicon_score(work->lexicon, text, work->scores + row * work->lexicon->outputs);
    }
    return kf_poll(job);
}

kf_status kf_score_texts(const kf_reading_plan *plan, kf_values *feature) {
    const kf_schema *schema = plan->schema;
    size_t rows = kf_table_rows(plan->table);
    for (size_t j = 0; j < schema->names.count; j++) {
        const kf_lexicon *lexicon = schema->field[j].lexicon;
        if (!schema->field[j].has_scores)
            continue;
        scoring work = {plan, kf_schema_locate(schema, plan->table, schema->names.text[j]), lexicon,
                        kf_alloc(plan->arena, rows, lexicon->outputs * sizeof(double))};
        KF_TRY(kf_arena_check(plan->arena, plan->job->error));
        KF_TRY(kf_parallel(plan->job, kf_blocks(rows, ROWS_PER_TASK), score_rows, &work));
        point_at_scores(schema, j, work.scores, feature);
    }
    return KF_OK;
}

kf_status kf_score_cell(const kf_schema *schema, size_t column, const kf_entry *cell,
                        double *features, kf_error *error) {
    const kf_lexicon *lexicon = schema->field[column].lexicon;
    kf_label_room room;
    kf_span text = text_of(cell, &schema->spelling, &room);
    if (check_length(text, error) != KF_OK) {
        kf_error_place(error, NULL, -1, schema->names.text[column]);
        return KF_BAD_DATA;
    }
    double scores[KF_MOST_WORD_CLASSES];
    kf_lexicon_score(lexicon, text, scores);
    for (size_t i = 0; i < schema->derived_count; i++) {
        const kf_derived *each = &schema->derived[i];
        if (is_score_of(each, column))
            features[each->feature] = each->index < lexicon->outputs ? scores[each->index] : 0;
    }
    return KF_OK;
}

/* ---- Learning ------------------------------------------------------------------------------- */

typedef struct {
    const kf_word_lesson *lesson;
    kf_reading_plan plan;
    kf_schema *schema;
    kf_arena *arena;
    const kf_rows *rows;
    double **scores; /* of each column that has words */
} teaching;

static kf_status read_texts(const teaching *work, const kf_column *column, kf_span *texts) {
    for (size_t i = 0; i < work->rows->count; i++) {
        kf_label_room room;
        KF_TRY(read_text(&work->plan, column, kf_row_entry(work->rows, i), &room,
                         work->plan.job->error, &texts[i]));
        if (texts[i].length && texts[i].start == room.text) /* a number was spelled there */
            texts[i].start = kf_copy(work->plan.arena, room.text, texts[i].length, 1);
    }
    return kf_arena_check(work->plan.arena, work->plan.job->error);
}

static kf_status teach_column(teaching *work, size_t j) {
    kf_field *field = &work->schema->field[j];
    kf_error *error = work->plan.job->error;
    size_t classes = work->schema->classes.count, count = work->rows->count;
    size_t cells = kf_rows_entries(work->rows) * kf_lexicon_outputs(classes);
    kf_span *texts = KF_NEW(work->plan.arena, kf_span, count);
    double *scores = work->scores[j] = KF_NEW(work->plan.arena, double, cells);
    KF_TRY(kf_arena_check(work->plan.arena, error));
    for (size_t at = 0; at < cells; at++)
        scores[at] = classes ? 0 : NAN;
    const char *name = work->schema->names.text[j];
    KF_TRY(read_texts(work, kf_schema_locate(work->schema, work->plan.table, name), texts));
    kf_text_batch batch = {work->rows,
                           texts,
                           classes,
                           field->kind == KF_COLUMN_CATEGORY,
                           kf_seed_for(work->lesson->seed, j),
                           scores};
    bool forgets = work->lesson->settings->boost.past == KF_PAST_FORGET;
    kf_arena *home = kf_shared_arena_start(&field->lexicon_home, work->arena);
    KF_TRY(kf_arena_check(work->arena, error));
    return kf_lexicon_learn(forgets ? NULL : field->lexicon, &batch, home, work->plan.job,
                            &field->lexicon);
}

/* Scores that are only noise would cost the networks time and accuracy. */
static void add_scores(teaching *work, size_t j, bool is_needed) {
    const kf_field *field = &work->schema->field[j];
    if (!field->has_scores && !is_needed &&
        !kf_schema_names(work->schema, &work->lesson->settings->text, j) &&
        !kf_lexicon_has_signal(field->lexicon))
        return;
    for (uint32_t k = 0; k < field->lexicon->outputs; k++)
        kf_schema_derive(work->schema, (kf_derived){0, (uint32_t)j, KF_WORD_SCORE, k}, work->arena);
}

static kf_status teach(teaching *work, kf_rows *rows) {
    kf_schema *schema = work->schema;
    kf_error *error = work->plan.job->error;
    for (size_t j = 0; j < schema->names.count; j++)
        if (schema->field[j].has_words) {
            KF_TRY(teach_column(work, j));
            add_scores(work, j, rows->features == 0);
        }
    kf_values *feature = KF_NEW(work->plan.arena, kf_values, schema->shape.features);
    KF_TRY(kf_arena_check(work->plan.arena, error));
    memcpy(feature, rows->feature, rows->features * sizeof *feature);
    for (size_t j = 0; j < schema->names.count; j++)
        if (schema->field[j].has_scores)
            point_at_scores(schema, j, work->scores[j], feature);
    rows->feature = feature;
    rows->features = schema->shape.features;
    return kf_schema_seal(schema, work->arena, error);
}

kf_status kf_learn_words(const kf_word_lesson *lesson, kf_arena *arena, kf_arena *scratch,
                         kf_job *job, const kf_schema **schema, kf_rows *rows) {
    const kf_schema *old = *schema;
    teaching work = {lesson,
                     {old, lesson->table, .arena = scratch, .job = job},
                     .arena = arena,
                     .rows = rows,
                     .scores = KF_NEW(scratch, double *, old->names.count)};
    KF_TRY(kf_schema_adapt(old, lesson->table, scratch, job, &work.plan.spelling));
    KF_TRY(kf_schema_unite(&old, 1, 0, arena, job->error, &work.schema, NULL));
    for (size_t k = 0; k < lesson->labels; k++)
        work.schema->field[old->column_of[lesson->label[k]]].has_words = false;
    size_t classes = old->classes.count;
    if (classes > KF_MOST_WORD_CLASSES)
        kf_notice(lesson->notices, "Words are learned for only the first %d of the %zu classes.",
                  KF_MOST_WORD_CLASSES, classes);
    *schema = work.schema;
    return teach(&work, rows);
}

kf_status kf_forget_words(const kf_schema *schema, double kept, kf_error *error) {
    for (const kf_field *field = schema->field; field < schema->field + schema->names.count;
         field++)
        if (field->lexicon) {
            kf_arena *home = kf_shared_arena_get(field->lexicon_home);
            kf_lexicon_forget(field->lexicon, kept, home);
            KF_TRY(kf_arena_check(home, error));
        }
    return KF_OK;
}

/* ---- Merging and files ---------------------------------------------------------------------- */

void kf_absorb_words(kf_field *field, const kf_field *other, size_t classes, const uint32_t *class,
                     kf_arena *arena) {
    field->has_words = true;
    if (!other->lexicon)
        return;
    bool is_in_order = true;
    for (size_t k = 0; other->lexicon->classifies && k < other->lexicon->outputs; k++)
        is_in_order &= class[k] == k;
    if (!field->lexicon && is_in_order) {
        field->lexicon = other->lexicon;
        field->lexicon_home = other->lexicon_home;
        kf_arena_hold(arena, other->lexicon_home);
        return;
    }
    kf_arena *home = kf_shared_arena_start(&field->lexicon_home, arena);
    field->lexicon = home ? kf_lexicon_copy(field->lexicon, classes, home) : NULL;
    if (field->lexicon)
        kf_lexicon_absorb(field->lexicon, other->lexicon, class, home);
    arena->failed |= home && home->failed;
}

void kf_save_words(const kf_schema *schema, bool slim, kf_writer *out) {
    for (const kf_field *field = schema->field; field < schema->field + schema->names.count;
         field++) {
        bool has_recurrence = field->recurrence && !slim;
        bool has_lexicon = field->lexicon && (field->has_scores || !slim);
        bool came_late = field->kind == KF_COLUMN_TEXT && field->is_late;
        kf_write_u8(out, (uint8_t)(field->has_words * HAS_WORDS | came_late * CAME_LATE |
                                   has_recurrence * HAS_RECURRENCE | has_lexicon * HAS_LEXICON));
        if (has_recurrence)
            kf_recurrence_save(field->recurrence, out);
        if (has_lexicon)
            kf_lexicon_save(field->lexicon, slim, out);
    }
}

static void load_field(kf_reader *in, kf_schema *schema, kf_field *field, kf_arena *arena) {
    int flags = kf_read_u8(in);
    field->has_words = flags & HAS_WORDS;
    if (field->has_words && field->kind == KF_COLUMN_EMPTY) {
        kf_schema_settle(schema, field, KF_COLUMN_TEXT);
        field->is_late = flags & CAME_LATE;
    }
    kf_expect(in, flags == 0 || field->kind == KF_COLUMN_TEXT ||
                      (field->kind == KF_COLUMN_CATEGORY && (flags & ~HAS_LEXICON) == HAS_WORDS));
    if (flags & HAS_RECURRENCE) {
        kf_recurrence recurrence = kf_recurrence_load(in);
        field->recurrence = kf_copy(arena, &recurrence, 1, sizeof recurrence);
    }
    kf_arena *home =
        flags & HAS_LEXICON ? kf_shared_arena_start(&field->lexicon_home, arena) : NULL;
    if (home)
        field->lexicon = kf_lexicon_load(in, schema->classes.count, home);
    arena->failed |= home && home->failed;
    kf_expect(in, field->lexicon || !field->has_scores);
}

void kf_load_words(kf_reader *in, kf_schema *schema, kf_arena *arena) {
    for (size_t j = 0; j < schema->names.count; j++)
        load_field(in, schema, &schema->field[j], arena);
    for (size_t i = 0; i < schema->derived_count; i++)
        kf_expect(in, schema->derived[i].source != KF_WORD_SCORE ||
                          schema->derived[i].index < kf_most(schema->classes.count, 1));
}
