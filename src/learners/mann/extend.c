#include "learners/mann/extend.h"

#include <math.h>

#include "learners/boost/fit/calibration.h"

/* Few held-back rows may look bad by chance. That is allowed for where rehearsal makes a further
 * step optional; the paper's test is the plain one. */
static bool fits_batch(const kf_boosting *boosting, double usual_loss, double tolerance) {
    kf_mean_loss loss = kf_real_loss(boosting);
    double chance = boosting->set->rehearsed ? 3 / sqrt((double)loss.rows + 0.01) : 0;
    return kf_is_within(&boosting->set->loss, loss.mean, usual_loss, tolerance + chance);
}

kf_status kf_extend_unless_fit(kf_boosting *boosting, const kf_fit_input *input, double usual_loss,
                               bool new_classes, kf_job *job, kf_outcome *outcome) {
    const kf_boost_settings *settings = &input->settings->boost;
    if (settings->retrain && !new_classes &&
        fits_batch(boosting, usual_loss, settings->keep_tolerance))
        return KF_OK;
    if (boosting->rounds == boosting->params.rounds)
        kf_notice(input->notices,
                  "The model is at max_networks, and can only be distilled with a memory and "
                  "retrain on, so no networks were added.");
    KF_TRY(kf_boosting_run(boosting, job));
    if (boosting->best_rounds > boosting->first_round)
        outcome->action = KF_EXTENDED;
    return KF_OK;
}
