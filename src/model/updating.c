#include "model/updating.h"

kf_figures kf_figures_of(kf_updating *update, const kf_model *model, const kf_answers *answers) {
    kf_metric metric = kf_metric_of(update->model->settings);
    metric.decision = model->decision;
    kf_scores scores = kf_scores_new(metric, answers->rows.count, &update->scratch);
    kf_answers_score(answers, &scores);
    return kf_scores_figures(&scores, &update->scratch);
}
