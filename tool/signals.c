#include "signals.h"

#include <signal.h>
#include <unistd.h>

#include "output.h"
#include "progress.h"

static volatile sig_atomic_t deferred, received;

void die_of_signal(int number) {
    progress_clear();
    discard_outputs();
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number);
}

static void on_interrupt(int number) {
    /* Only a second Ctrl-C insists: timeout(1) and closing terminals send their signals twice. */
    if (!deferred || (received && number == SIGINT))
        die_of_signal(number);
    received = number;
}

static void catch_unless_ignored(int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        return; /* as under nohup */
    /* Without SA_RESTART, so that the wait for a lock ends too. */
    action = (struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_NODEFER};
    sigaction(number, &action, NULL);
}

void handle_signals(void) {
    catch_unless_ignored(SIGINT);
    catch_unless_ignored(SIGTERM);
    catch_unless_ignored(SIGHUP);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void defer_interrupts(void) {
    deferred = true;
}

bool interrupted(void) {
    return received != 0;
}

void die_of_interrupt(void) {
    die_of_signal(received);
}
