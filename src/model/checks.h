/* The reasons to refuse an update. */
#ifndef KF_MODEL_CHECKS_H
#define KF_MODEL_CHECKS_H

#include "model/updating.h"

/* The checks before and after learning. The first to fail fills `failed_check` and `refusal`, and
 * gives KF_REFUSED unless the update is forced. Those that change what is learned run even if
 * `runs_checks` is false. */
kf_status kf_check_batch(kf_updating *update);
kf_status kf_check_result(kf_updating *update);

#endif
