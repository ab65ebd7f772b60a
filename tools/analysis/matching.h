/* Pairs each send with its receive. Feed it events in time order.
 *
 * Messages with the same communicator, tag and two processes do not overtake each other: the n-th
 * send goes to the n-th receive that was posted, whichever threads made the calls. A pair is
 * therefore known only when earlier requests have completed or been cancelled, and is reported some
 * time after its events. Memory grows with the messages and requests in flight. */
#ifndef TOOLS_MATCHING_H
#define TOOLS_MATCHING_H

#include "stacks.h"

typedef struct message_end {
    const place *place;
    const place *peer; /* the main location of the other process; NULL if it is unknown */
    uint64_t time;     /* when the send started, or the receive completed */
    uint64_t bytes;
    uint64_t call_begin; /* of the call around the event, such as MPI_Wait; else `time` */
    tarc_id call;        /* that call's region, or TARC_NO_ID */
    tarc_id communicator;
    uint32_t tag;
    uint32_t peer_rank; /* in the communicator */

    /* A non-blocking end has a second event: a receive's request, or a send's completion. */
    bool blocking;
    struct second_event {
        const place *place; /* NULL if there was none, or it came after the request lost its turn */
        uint64_t time, call_begin;
        tarc_id call;
    } second;
} message_end;

/* An end that has no partner is reported with NULL for the other, most of them at the finish. */
typedef void message_callback(void *context, const message_end *send, const message_end *receive);

typedef struct matcher matcher;

/* `stacks` must be fed the same events, or be NULL if the calls around messages do not matter. */
matcher *matcher_new(const topology *topology, const stacks *stacks, message_callback *callback,
                     void *context);

/* Takes any event, and ignores those that are not about messages. */
void matcher_take(matcher *matcher, const place *place, const tarc_event *event);

static inline void matcher_feed(matcher *matcher, const place *place, const tarc_event *event)
{
    if (event->kind >= TARC_EVENT_MPI_SEND && event->kind <= TARC_EVENT_MPI_REQUEST_CANCELLED)
        matcher_take(matcher, place, event);
}

/* Reports what is left, and frees `matcher`. Returns the number of receives that were posted and
 * neither completed nor cancelled. */
uint64_t matcher_finish(matcher *matcher);

#endif
