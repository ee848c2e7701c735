#ifndef KEEPFIT_TOOL_HELP_H
#define KEEPFIT_TOOL_HELP_H

#include "command.h"

/* NULL ends `commands`. */
void print_overview(const command *const *commands);
void print_help(const command *chosen);

#endif
