/* The progress bar, which is drawn only if standard error is a terminal. */
#ifndef KEEPFIT_TOOL_PROGRESS_H
#define KEEPFIT_TOOL_PROGRESS_H

#include "keepfit.h"
#include "options.h"

/* Reads --threads and --quiet. */
void progress_start(const arguments *args);

/* For calls of the library: the first draws their progress, and the second leaves the bar to the
 * caller. Both cancel the call after a deferred interrupt. */
const kf_run *run_with_bar(void);
const kf_run *run_without_bar(void);

void progress_show(const char *stage, double fraction);

/* Safe in a signal handler. */
void progress_clear(void);

#endif
