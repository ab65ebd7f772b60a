/* write_tarc FLAT ARCHIVE [MODE [NUMBER]]. Besides those of replay.h, the modes are
 * "highest", "writeback", "helper" and "precision NANOSECONDS"; and for floors "loop", which calls
 * no library, and "ends", which records one event on each location. */
#include "replay.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WRITEBACK_REST_MICROSECONDS = 1000 };

static atomic_bool finished;
static uint64_t writebacks;

/* The stage is this program's only shared writable mapping. */
static void write_back_stage(void)
{
    char line[4352];
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        err(1, "/proc/self/maps");
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t begin = strtoull(line, &rest, 16);
        uintptr_t end = strtoull(rest + 1, &rest, 16);
        if (strncmp(rest, " rw-s", 5) == 0)
            writebacks += msync((void *)begin, end - begin, MS_SYNC) == 0;
    }
    (void)fclose(maps);
}

static void *keep_writing_back(void *unused)
{
    while (!finished) {
        uint64_t before = writebacks;
        write_back_stage();
        if (writebacks > before)
            usleep(WRITEBACK_REST_MICROSECONDS);
    }
    return unused;
}

ALWAYS_INLINE void skip_region(void *writer, uint64_t time, tarc_id region)
{
    __asm__ volatile("" : : "r"(writer), "r"(time), "r"(region));
}

ALWAYS_INLINE void skip_event(void *writer, const tarc_event *event)
{
    __asm__ volatile("" : : "r"(writer), "r"(event) : "memory");
}

static int replay_into_nothing(const flat_trace *trace)
{
    measure_start();
    for (size_t i = 0; i < trace->location_count; i++)
        replay_events(
            &trace->locations[i], (replay_plan){.way = AS_RECORDED}, NULL,
            (replay_calls){.enter = skip_region, .leave = skip_region, .other = skip_event});
    measure_stop(trace->event_count);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: write_tarc FLAT ARCHIVE [MODE [NUMBER]]");
    const char *mode = argc > 3 ? argv[3] : "";
    flat_trace *trace = trace_load(argv[1]);
    const char *number = argc > 4 ? argv[4] : NULL;
    replay_plan plan = replay_plan_for(trace, mode, number);
    if (strcmp(mode, "loop") == 0)
        return replay_into_nothing(trace);
    for (size_t i = 0; strcmp(mode, "ends") == 0 && i < trace->location_count; i++)
        if (trace->locations[i].event_count > 0)
            trace->locations[i].events.end = trace->locations[i].events.begin + 1;
    const tarc_options options = {
        .caller_ids = true,
        .clock = plan.way == WITH_CLOCK ? TARC_CLOCK_CYCLES : TARC_CLOCK_CALLER,
        .ticks_per_second = plan.way == WITH_CLOCK ? 0 : trace->ticks_per_second,
        .effort = strcmp(mode, "highest") == 0 ? TARC_EFFORT_HIGHEST : TARC_EFFORT_DEFAULT,
        .helper_thread = strcmp(mode, "helper") == 0,
        .precision_ns = strcmp(mode, "precision") == 0 && number ? strtoull(number, NULL, 10) : 0};
    pthread_t flusher;
    bool flushing = strcmp(mode, "writeback") == 0;
    if (flushing && pthread_create(&flusher, NULL, keep_writing_back, NULL) != 0)
        errx(1, "cannot start a thread");

    tarc_archive *archive;
    measure_start();
    must(tarc_open(argv[2], &options, &archive));
    for (size_t i = 0; i < trace->location_count; i++)
        replay_location_into_tarc(archive, &trace->locations[i], plan);
    replay_definitions_into_tarc(archive, trace);
    must(tarc_close(archive));
    measure_stop(trace->event_count);

    if (flushing) {
        finished = true;
        pthread_join(flusher, NULL);
        print_figure("writebacks", writebacks);
    }
    trace_keep_busiest(trace, 1);
    print_figure("busiest_location", trace->locations[0].id);
    return 0;
}
