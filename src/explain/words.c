#include "explain/words.h"

#include "schema/texts.h"
#include "text/effects.h"

enum { MOST_WORDS = 5 };

static void write_row(const kf_lexicon *lexicon, kf_span text, size_t output, kf_json *json) {
    kf_arena scratch = {0};
    kf_word_effect *effects;
    size_t count = kf_word_effects(lexicon, text, output, &scratch, &effects);
    kf_json_array(json, NULL);
    for (size_t i = 0; i < kf_least(count, MOST_WORDS); i++) {
        char *word = KF_NEW(&scratch, char, effects[i].word.length + 1);
        kf_json_object(json, NULL);
        kf_json_text(json, "word",
                     word ? memcpy(word, effects[i].word.start, effects[i].word.length) : "");
        kf_json_number(json, "effect", effects[i].effect);
        kf_json_end_object(json);
    }
    kf_json_end_array(json);
    json->out.failed |= scratch.failed;
    kf_arena_free(&scratch);
}

static size_t predicted_output(const kf_model *model, const kf_answers *answers, size_t row) {
    return kf_model_decide(model, answers->predictions + row * answers->outputs);
}

static kf_status write_column(const kf_model *model, const kf_column *column, size_t j,
                              const kf_answers *answers, kf_job *job, kf_json *json) {
    kf_json_array(json, kf_schema_column_name(model->schema, j));
    for (size_t row = 0; row < answers->rows.count; row++) {
        kf_label_room room;
        kf_span text = column ? kf_schema_text(model->schema, column, row, &room) : (kf_span){0};
        write_row(kf_schema_lexicon(model->schema, j), text, predicted_output(model, answers, row),
                  json);
        KF_TRY(kf_poll(job));
    }
    kf_json_end_array(json);
    return KF_OK;
}

kf_status kf_write_words(const kf_model *model, const kf_table *table, const kf_rows *rows,
                         kf_arena *scratch, kf_job *job, kf_json *json) {
    const kf_schema *schema = model->schema;
    if (!kf_schema_has_words(schema))
        return KF_OK;
    kf_answers answers;
    KF_TRY(kf_answer(kf_model_predictor(model), rows, scratch, job, &answers));
    kf_json_object(json, "words");
    kf_json_array(json, "outputs");
    for (size_t row = 0; row < rows->count; row++)
        kf_json_number(json, NULL, (double)predicted_output(model, &answers, row));
    kf_json_end_array(json);
    kf_json_object(json, "columns");
    for (size_t j = 0; j < kf_schema_columns(schema); j++)
        if (kf_schema_scores_words(schema, j))
            KF_TRY(write_column(model,
                                kf_schema_locate(schema, table, kf_schema_column_name(schema, j)),
                                j, &answers, job, json));
    kf_json_end_object(json);
    kf_json_end_object(json);
    return KF_OK;
}
