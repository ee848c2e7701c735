#include "model/updating.h"

#include "model/fit_input.h"
#include "model/reading.h"

kf_figures kf_figures_of(kf_updating *update, const kf_model *model, const kf_answers *answers) {
    kf_metric metric = kf_metric_of(update->model->settings);
    metric.decision = model->decision;
    kf_scores scores = kf_scores_new(metric, answers->rows.count, &update->scratch);
    kf_answers_score(answers, &scores);
    return kf_scores_figures(&scores, &update->scratch);
}

kf_status kf_read_check_rows(kf_updating *update) {
    const kf_table *table = update->options.check;
    if (!table)
        return KF_OK;
    KF_TRY(kf_read_rows(update->model, table, KF_READ_LABELLED, &update->scratch, NULL, update->job,
                        &update->check_rows));
    return kf_require_rows(table, &update->check_rows, update->job->error);
}
