/* Ctrl-C, SIGTERM and SIGHUP. Unless they are deferred, they end the program at once. */
#ifndef KEEPFIT_TOOL_SIGNALS_H
#define KEEPFIT_TOOL_SIGNALS_H

#include <stdbool.h>

/* Also turns a closed pipe and a limit on file size into errors of the write that meets them. */
void handle_signals(void);

/* From now on a signal only cancels the library's call, and a second one ends the program. Call it
 * before a model is written, so that the exit status says whether that happened. */
void defer_interrupts(void);

/* Whether a deferred signal has come. */
bool interrupted(void);

/* Ends the program by that signal, so that a calling shell stops too. */
_Noreturn void die_of_interrupt(void);
_Noreturn void die_of_signal(int number);

#endif
