/* Prints what the callbacks of tools/analysis get for an archive. */
#include "analysis/matching.h"

#include <inttypes.h>
#include <stdio.h>

static void print_slice(void *reader, const place *place, const slice *slice, size_t depth,
                        uint64_t time)
{
    printf("slice %s %" PRIu32 " %zu %" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n",
           tarc_reader_name(reader, TARC_SPACE_REGION, slice->region), place->index, depth,
           slice->begin, time, slice->inner_ticks, slice->resumed);
}

static void print_message(void *reader, const message_end *send, const message_end *receive)
{
    if (send && receive)
        printf("message %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
               tarc_reader_name(reader, TARC_SPACE_REGION, receive->call), send->call_begin,
               send->time, receive->call_begin, receive->time);
}

int main(int argc, char **argv)
{
    tarc_reader *reader = NULL;
    tarc_cursor *cursor = NULL;
    if (argc != 2 || tarc_reader_open(argv[1], &reader) != TARC_OK ||
        tarc_cursor_open(reader, NULL, 0, 0, &cursor) != TARC_OK)
        return 1;
    topology *topology = topology_new(reader);
    stacks *stacks = stacks_new(topology, (stack_callbacks){.context = reader, .end = print_slice});
    matcher *matcher = matcher_new(topology, stacks, print_message, reader);
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        const place *place = place_of(topology, event->location);
        stacks_feed(stacks, place, event);
        matcher_feed(matcher, place, event);
    }
    matcher_finish(matcher);
    stacks_finish(stacks);
    topology_free(topology);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
    return 0;
}
