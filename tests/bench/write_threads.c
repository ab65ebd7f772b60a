/* write_threads FLAT ARCHIVE EVENTS THREADS: two locations, each the busiest repeated to EVENTS,
 * written by one thread or by two. */
#include "replay.h"

#include <pthread.h>
#include <string.h>

static tarc_archive *archive;
static replay_plan plan;

static void *replay(void *location)
{
    replay_location_into_tarc(archive, location, plan);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: write_threads FLAT ARCHIVE EVENTS THREADS");
    flat_trace *trace = trace_load(argv[1]);
    plan = replay_plan_for(trace, "repeat", argv[3]);
    trace_copy_busiest(trace, 2, UINT64_MAX);
    const tarc_options options = {.caller_ids = true, .clock = TARC_CLOCK_CALLER};
    pthread_t second;

    measure_start();
    must(tarc_open(argv[2], &options, &archive));
    bool alone = strcmp(argv[4], "1") == 0;
    if (!alone && pthread_create(&second, NULL, replay, &trace->locations[1]) != 0)
        errx(1, "cannot start a thread");
    replay(&trace->locations[0]);
    if (alone)
        replay(&trace->locations[1]);
    else
        pthread_join(second, NULL);
    must(tarc_close(archive));
    measure_stop(trace->event_count * plan.rounds);
    return 0;
}
