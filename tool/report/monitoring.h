/* The page of how a model has been doing, from its log or else from its own history. */
#ifndef KEEPFIT_TOOL_REPORT_MONITORING_H
#define KEEPFIT_TOOL_REPORT_MONITORING_H

#include <jansson.h>

#include "options.h"

#define MONITORING_OPTION \
    { "report", "FILE.html", "also write a page of how the model has been doing", WRITES }

/* It is of the first operand. `unlogged` is the report of an update that the log lacks, or NULL. */
void write_monitoring_page(const arguments *args, const json_t *unlogged);

#endif
