/* The page of --report. */
#ifndef KEEPFIT_TOOL_REPORT_REPORT_H
#define KEEPFIT_TOOL_REPORT_REPORT_H

#include <jansson.h>

/* Plots the JSON report of a command that takes the option. */
void write_report_page(const char *path, const char *command_name, const json_t *report);

#endif
