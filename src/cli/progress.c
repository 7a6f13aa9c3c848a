#include "cli/progress.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double BAR_SECONDS = 0.1, FIRST_LINE_SECONDS = 5, MOST_LINE_SECONDS = 300;

cli_progress cli_progress_start(const char *noun, bool quiet) {
    const char *term = getenv("TERM");
    bool terminal = isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0);
    double now = tp_seconds();
    return (cli_progress){.noun = noun,
                          .quiet = quiet,
                          .terminal = terminal,
                          .first = -1,
                          .start = now,
                          .next = now + (terminal ? BAR_SECONDS : FIRST_LINE_SECONDS)};
}

static void describe_pace(char *text, size_t size, double rate, int64_t remaining) {
    *text = 0;
    if (!(rate > 0)) return;
    int64_t left = (int64_t)fmin(ceil((double)remaining / rate), 1e12);
    const char *prefix = rate >= 999.5e3 ? "M" : rate >= 999.5 ? "k" : "";
    double scale = *prefix == 'M' ? 1e6 : *prefix == 'k' ? 1e3 : 1;
    snprintf(text, size, ", %.3g%s/s, %" PRId64 ":%02d:%02d left", rate / scale, prefix, left / 3600,
             (int)(left / 60 % 60), (int)(left % 60));
}

static void draw_bar(const char *text, double share) {
    static const char full[] = "##############################";
    struct winsize window;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    int width = (int)fmin(sizeof full - 1, columns - (int)strlen(text) - 4);
    if (width < 5)
        fprintf(stderr, "\r%.*s\033[K", columns - 1, text);
    else
        fprintf(stderr, "\r[%-*.*s] %s\033[K", width, (int)(share * width), full, text);
}

void cli_progress_update(cli_progress *progress, int64_t done, int64_t total) {
    if (progress->first < 0) progress->first = done;
    double now = tp_seconds(), elapsed = now - progress->start;
    if (progress->quiet || now < progress->next || total <= 0) return;
    /* The lines of a log grow apart, so that a run of days leaves few. */
    progress->next = now + (progress->terminal ? BAR_SECONDS : fmin(elapsed, MOST_LINE_SECONDS));

    char pace[64], text[192];
    double share = (double)done / (double)total;
    describe_pace(pace, sizeof pace, (double)(done - progress->first) / elapsed, total - done);
    snprintf(text, sizeof text, "%d%%, %" PRId64 " of %" PRId64 " %s%s", (int)(100 * share), done, total,
             progress->noun, pace);
    if (progress->terminal)
        draw_bar(text, share);
    else
        fprintf(stderr, "tippe: %s\n", text);
    progress->drawn = progress->terminal;
}

void cli_progress_end(cli_progress *progress) {
    if (progress->drawn) fputs("\r\033[K", stderr);
    progress->drawn = false;
}

static atomic_int caught;

static void note_signal(int number) { atomic_store(&caught, number); }

void cli_catch_signals(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

bool cli_interrupted(void) { return atomic_load_explicit(&caught, memory_order_relaxed) != 0; }

void cli_release_signals(void) {
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
}
