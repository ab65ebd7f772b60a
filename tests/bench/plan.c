#include "replay.h"

#include <stdlib.h>
#include <string.h>

enum { EVENTS_OF_A_LIGHT_LOCATION = 100 };

replay_plan replay_plan_for(flat_trace *trace, const char *mode, const char *number)
{
    uint64_t count = number ? strtoull(number, NULL, 10) : 1;
    if (strcmp(mode, "clock") == 0)
        return (replay_plan){.way = WITH_CLOCK};
    if (strcmp(mode, "attributes") == 0)
        return (replay_plan){.way = WITH_ATTRIBUTES};
    if (strcmp(mode, "pauses") == 0)
        return (replay_plan){TIMING_PAUSES, trace_keep_busiest(trace, count)};
    if (strcmp(mode, "repeat") == 0)
        return (replay_plan){AS_RECORDED, trace_keep_busiest(trace, count)};
    if (strcmp(mode, "locations") != 0)
        return (replay_plan){.way = AS_RECORDED};
    trace_copy_busiest(trace, count, EVENTS_OF_A_LIGHT_LOCATION);
    return (replay_plan){.way = ALL_OPEN};
}
