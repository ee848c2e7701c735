/* What an update tells of itself. */
#ifndef KF_MODEL_UPDATE_REPORT_H
#define KF_MODEL_UPDATE_REPORT_H

#include "model/updating.h"

/* `status` is KF_OK or KF_REFUSED. */
kf_status kf_update_report(const kf_updating *update, kf_status status, char **report);

/* The same keys, but nothing that a cell held: a log outlives rollbacks, and is often shipped. */
kf_status kf_update_log_entry(const kf_updating *update, kf_status status, char **entry);

#endif
