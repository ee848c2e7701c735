/* Sentences that tell the user what was decided. They end up under "notices" in a report. */
#ifndef KF_BASE_NOTICES_H
#define KF_BASE_NOTICES_H

#include "base/json.h"

/* Starts as {0}. */
typedef struct {
    kf_writer sentences; /* each ends in a zero byte */
} kf_notices;

/* `notices` may be NULL, when nobody listens. */
void kf_notice(kf_notices *notices, const char *format, ...) KF_PRINTF(2);

void kf_notices_write(const kf_notices *notices, kf_json *json);

/* Hands each to the callback of `run`, which must have one if there are any. */
void kf_notices_deliver(const kf_notices *notices, const kf_run *run);
void kf_notices_free(kf_notices *notices);

#endif
