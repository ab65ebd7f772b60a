/* What every benchmark program measures. It prints its figures as lines of "NAME VALUE". */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <err.h>
#include <tarc/status.h>

void measure_start(void);

/* Prints events; cpu, thread_cpu and wall, in ns an event; peak_memory, in bytes above what was
 * resident at the start; and longest_pause, in ns, if any was timed. */
void measure_stop(uint64_t events);

void print_figure(const char *name, uint64_t value);

/* Reading the thread's CPU clock takes a system call, so pauses are timed over this many events. */
enum { EVENTS_PER_PAUSE = 64 };
void pause_begin(void);
void pause_end_and_begin(void);

static inline void must(tarc_status status)
{
    if (status != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

#endif
