/* Pairs each send with its receive, in two steps.
 *
 * Messages with the same communicator, tag and two processes do not overtake each other: the n-th
 * send goes to the n-th receive that was posted, whichever threads made the calls. So `postings`
 * hold a process's ends until all before them have completed or been cancelled, and `channels` hold
 * them until the other end comes. Memory grows with the requests and messages in flight. */
#ifndef TARC_ANALYSIS_MATCHING_H
#define TARC_ANALYSIS_MATCHING_H

#include "analysis/stacks.h"

typedef struct {
    arena memory;
    struct operation *spare;
} operation_pool;

/* Zero but for the first three fields is new. */
typedef struct postings {
    const stacks *stacks; /* fed the same events */
    tarc_status (*take)(void *context, const tarc_message_end *end);
    void *context;

    struct queue *queues; /* for each process, that of receives and that of sends */
    key_map requests;     /* to open operations */
    operation_pool pool;
    size_t patience;
    uint64_t receives_posted, receives_ended;
} postings;

/* Whether it is a probe that takes its message, which no other receive can then get. */
static inline bool is_matched_probe(const tarc_event *event)
{
    return event->kind == TARC_EVENT_MPI_PROBE && tarc_as_mpi_probe(event).message_id != UINT64_MAX;
}

static inline bool completes_receive(uint32_t kind)
{
    return kind == TARC_EVENT_MPI_RECV || kind == TARC_EVENT_MPI_IRECV ||
           kind == TARC_EVENT_MPI_MRECV || kind == TARC_EVENT_MPI_IMRECV;
}

/* Takes any event, and ignores those that are not about messages. The second is for one that a
 * tail's opening has counted. */
tarc_status postings_feed(postings *self, const tarc_place *place, const tarc_event *event,
                          uint64_t number);
tarc_status postings_feed_counted(postings *self, const tarc_place *place, const tarc_event *event,
                                  uint64_t number);
tarc_status postings_finish(postings *self);
void postings_free(postings *self);

/* Zero but for the first two fields is new. */
typedef struct channels {
    tarc_status (*take)(void *context, const tarc_message_end *send,
                        const tarc_message_end *receive);
    void *context;

    key_map rings; /* by channel: the last of a ring of operations, all of one side */
    operation_pool pool;

    size_t most_waiting; /* unless 0: beyond so many ends, the older ones come without a partner */
    size_t waiting;
    uint64_t arrived, given_up;
} channels;

tarc_status channels_add(channels *self, const tarc_message_end *end);

/* Passes on the ends that have no partner. */
tarc_status channels_finish(channels *self);
void channels_free(channels *self);

/* Either end may be NULL. Without its own end a process is its main location, or NULL. */
static inline const tarc_place *sender_of(const tarc_message_end *send,
                                          const tarc_message_end *receive)
{
    return send ? send->at.place : receive->peer;
}

static inline const tarc_place *receiver_of(const tarc_message_end *send,
                                            const tarc_message_end *receive)
{
    return receive ? receive->at.place : send->peer;
}

/* A message counts where the tail has its send, which may come alone too. */
static inline bool is_counted_message(const tarc_analysis *analysis, const tarc_message_end *send,
                                      const tarc_message_end *receive)
{
    const tarc_place *from = sender_of(send, receive), *to = receiver_of(send, receive);
    uint64_t time = (send ? send : receive)->at.time;
    return (send || !receive->partner_dropped) &&
           ((from && is_counted_in(analysis, from, time, time)) ||
            (to && is_counted_in(analysis, to, time, time)));
}

static inline tarc_key channel_key(uint32_t sender, uint32_t receiver, tarc_id communicator,
                                   uint32_t tag)
{
    return key_of_four(sender, receiver, communicator, tag);
}

#endif
