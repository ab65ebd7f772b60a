#include "measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct {
    const char *name;
    clockid_t clock;
} clocks[] = {{"cpu", CLOCK_PROCESS_CPUTIME_ID},
              {"thread_cpu", CLOCK_THREAD_CPUTIME_ID},
              {"wall", CLOCK_MONOTONIC}};
enum { CLOCK_COUNT = sizeof clocks / sizeof *clocks };

static uint64_t started[CLOCK_COUNT];
static uint64_t resident_at_start, pause_began, longest_pause;

static uint64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t memory_bytes(const char *label)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, label, strlen(label)) == 0) {
            (void)fclose(status);
            return strtoull(line + strlen(label), NULL, 10) * 1024;
        }
    }
    errx(1, "/proc/self/status has no %s", label);
}

void measure_start(void)
{
    resident_at_start = memory_bytes("VmRSS:");
    for (size_t i = 0; i < CLOCK_COUNT; i++)
        started[i] = nanoseconds(clocks[i].clock);
}

void print_figure(const char *name, uint64_t value)
{
    printf("%s %" PRIu64 "\n", name, value);
}

void measure_stop(uint64_t events)
{
    uint64_t spent[CLOCK_COUNT];
    for (size_t i = 0; i < CLOCK_COUNT; i++)
        spent[i] = nanoseconds(clocks[i].clock) - started[i];
    print_figure("peak_memory", memory_bytes("VmHWM:") - resident_at_start);
    print_figure("events", events);
    for (size_t i = 0; i < CLOCK_COUNT; i++)
        printf("%s %.3f\n", clocks[i].name, (double)spent[i] / (double)events);
    if (longest_pause > 0)
        print_figure("longest_pause", longest_pause);
}

void pause_begin(void)
{
    pause_began = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

void pause_end_and_begin(void)
{
    uint64_t now = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    if (now - pause_began > longest_pause)
        longest_pause = now - pause_began;
    pause_began = now;
}
