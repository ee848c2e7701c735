#include "progress.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "result.h"
#include "signals.h"

#define ERASE_LINE "\r\033[K"

enum { MOST_THREADS = 1024, BAR_WIDTH = 30, LINE_WIDTH = 78 };
static const double SECONDS_BETWEEN_DRAWS = 0.1;

static bool wanted;
static volatile sig_atomic_t on_screen;
static double started, last_drawn;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A line that wrapped could not be erased. */
static int usable_width(void) {
    struct winsize size;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return known ? size.ws_col - 1 : LINE_WIDTH;
}

static void draw(const char *stage, double fraction, int seconds) {
    char bar[BAR_WIDTH + 1] = {0}, line[LINE_WIDTH + 1];
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', (size_t)(fraction * BAR_WIDTH));
    snprintf(line, sizeof line, "[%s] %3d%%  %d:%02d  %s", bar, (int)(fraction * 100), seconds / 60,
             seconds % 60, stage);
    on_screen = true;
    fprintf(stderr, ERASE_LINE "%.*s", usable_width(), line);
}

void progress_show(const char *stage, double fraction) {
    if (!wanted)
        return;
    double now = seconds_now();
    if (on_screen && now - last_drawn < SECONDS_BETWEEN_DRAWS)
        return;
    last_drawn = now;
    draw(stage, fmin(fmax(fraction, 0), 1), (int)(now - started));
}

void progress_clear(void) {
    if (on_screen)
        on_screen = write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) < 0;
}

static int on_progress(void *draws, const char *stage, double fraction) {
    if (draws)
        progress_show(stage, fraction);
    return interrupted();
}

static void on_notice(void *user, const char *sentence) {
    (void)user;
    notice("%s", sentence);
}

static kf_run with_bar = {
    .size = sizeof(kf_run), .progress = on_progress, .user = &with_bar, .notice = on_notice};
static kf_run without_bar = {.size = sizeof(kf_run), .progress = on_progress, .notice = on_notice};

void progress_start(const arguments *args) {
    const char *terminal = getenv("TERM");
    bool dumb = terminal && strcmp(terminal, "dumb") == 0;
    wanted = isatty(STDERR_FILENO) && !dumb && !option(args, "quiet");
    with_bar.threads = without_bar.threads = (int)option_count(args, "threads", 0, MOST_THREADS);
    started = seconds_now();
}

const kf_run *run_with_bar(void) {
    return &with_bar;
}

const kf_run *run_without_bar(void) {
    return &without_bar;
}
