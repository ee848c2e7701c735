/* The page of --report. */
#ifndef KEEPFIT_TOOL_REPORT_REPORT_H
#define KEEPFIT_TOOL_REPORT_REPORT_H

#include <jansson.h>
#include <stdbool.h>

/* Whether the command's page is one of its report alone. */
bool has_report_page(const char *command_name);

/* Plots the JSON report of such a command. */
void write_report_page(const char *path, const char *command_name, const json_t *report);

#endif
