#include "progress.h"

#include "units.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define WIPE_LINE "\r\033[K"

static const double FIRST_DELAY = 0.5, INTERVAL = 0.1;

static double next_update;
static bool shown;

double steady_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void progress_update(const char *activity, uint64_t done, uint64_t total)
{
    double now = steady_seconds();
    if (next_update == 0)
        next_update = now + FIRST_DELAY;
    if (now < next_update)
        return;
    next_update = now + INTERVAL;
    if (!isatty(STDERR_FILENO))
        return;
    shown = true;
    if (total == 0 || done > total)
        (void)fprintf(stderr, WIPE_LINE "%s %s", activity, human_count(done).text);
    else
        (void)fprintf(stderr, WIPE_LINE "%s %.0f%%", activity, 100 * (double)done / (double)total);
}

bool progress_shown(void *unused, const char *activity, uint64_t done, uint64_t total)
{
    (void)unused;
    progress_update(activity, done, total);
    return true;
}

void progress_end(void)
{
    if (shown)
        (void)fputs(WIPE_LINE, stderr);
    shown = false;
}
