/* PATH.log.jsonl: a line of JSON for each step. It holds what would keep a model's own bytes from
 * being repeatable: times and the names of files. */
#ifndef KF_STORE_LOG_H
#define KF_STORE_LOG_H

#include "store/files.h"

/* `source` may be NULL. The step has taken effect by now, so a failure is only a notice. */
void kf_log_step(const kf_file_lock *lock, const char *step, const char *source, const char *report,
                 const kf_run *run);

#endif
