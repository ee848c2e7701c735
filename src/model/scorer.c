#include "model/scorer.h"

#include "metrics/diagnostics.h"
#include "model/decision.h"
#include "model/reading.h"
#include "table/table.h"

struct kf_scorer {
    kf_arena arena;
    const kf_model *model;
    kf_scores scores;
    kf_diagnostics *diagnostics;
    size_t rows_skipped;
    kf_notices notices;
};

static kf_status answer_table(const kf_model *model, const kf_table *table, kf_arena *arena,
                              kf_notices *notices, kf_job *job, kf_answers *answers) {
    kf_rows rows;
    KF_TRY(kf_read_rows(model, table, KF_READ_LABELLED, arena, notices, job, &rows));
    return kf_answer(kf_model_predictor(model), &rows, arena, job, answers);
}

kf_status kf_model_score(const kf_model *model, const kf_table *table, kf_job *job,
                         kf_scores *const *scores, size_t count) {
    kf_arena scratch = {0};
    kf_answers answers;
    kf_status status = answer_table(model, table, &scratch, NULL, job, &answers);
    for (size_t i = 0; status == KF_OK && i < count; i++)
        kf_answers_score(&answers, scores[i]);
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_scorer_new(const kf_model *model, kf_scorer **scorer, kf_error *error) {
    size_t classes = kf_model_shape(model)->classes;
    kf_scorer made = {.model = model, .scores = {kf_model_metric(model), .most_outputs = classes}};
    made.diagnostics = kf_diagnostics_new(classes, model->decision, &made.arena);
    if (classes >= 2)
        made.scores.auc.points = KF_NEW(&made.arena, kf_auc_point, KF_AUC_POINTS);
    *scorer = KF_NEW(&made.arena, kf_scorer, 1);
    if (!*scorer || made.arena.failed) {
        *scorer = NULL;
        kf_arena_free(&made.arena);
        return kf_fail_no_memory(error);
    }
    **scorer = made;
    return KF_OK;
}

void kf_scorer_free(kf_scorer *scorer) {
    if (!scorer)
        return;
    kf_notices_free(&scorer->notices);
    kf_arena_free(&scorer->arena);
}

static void record(kf_scorer *scorer, const kf_answers *answers) {
    kf_answers_score(answers, &scorer->scores);
    for (size_t i = 0; i < answers->rows.count; i++)
        kf_diagnostics_add(scorer->diagnostics, answers->predictions + i * answers->outputs,
                           kf_target(&answers->rows, i), kf_weight(&answers->rows, i));
}

kf_status kf_scorer_add(kf_scorer *scorer, const kf_table *table, const kf_run *run,
                        kf_error *error) {
    kf_job job = kf_job_start(run, error);
    job.stage = "scoring";
    kf_notices *notices = scorer->notices.sentences.size ? NULL : &scorer->notices;
    kf_arena scratch = {0};
    kf_answers answers;
    kf_status status = answer_table(scorer->model, table, &scratch, notices, &job, &answers);
    if (status == KF_OK) {
        record(scorer, &answers);
        scorer->rows_skipped += kf_table_rows(table) - answers.rows.count;
    }
    kf_arena_free(&scratch);
    return status;
}

kf_status kf_scorer_report(const kf_scorer *scorer, char **report, kf_error *error) {
    const kf_model *model = scorer->model;
    size_t classes = kf_model_shape(model)->classes;
    kf_json json = {0};
    kf_json_object(&json, NULL);
    kf_json_text(&json, "task", classes ? "classification" : "regression");
    kf_json_text(&json, "target", kf_schema_target(model->schema));
    kf_json_array(&json, "classes");
    for (size_t c = 0; c < classes; c++)
        kf_json_text(&json, NULL, kf_model_class(model, c));
    kf_json_end_array(&json);
    kf_scores_write(&scorer->scores, &json);
    kf_json_number(&json, "rows_skipped", (double)scorer->rows_skipped);
    if (classes)
        kf_scores_write_ranking(&scorer->scores, &json);
    kf_decision_write(model->schema, model->decision, &json);
    kf_diagnostics_write(scorer->diagnostics, &json);
    kf_notices_write(&scorer->notices, &json);
    kf_json_end_object(&json);
    return kf_json_finish(&json, report, error);
}
