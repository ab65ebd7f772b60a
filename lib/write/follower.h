/* Keeps a process's past up to date, from the buffers of its threads. Tasks and requests move
 * between threads, so a thread that is about to empty its buffer follows those of all others too,
 * in time order, up to its own last event. Recording itself takes no part in this. */
#ifndef TARC_WRITE_FOLLOWER_H
#define TARC_WRITE_FOLLOWER_H

#include "format/stage.h"
#include "write/past.h"

#include <pthread.h>

typedef struct watched_stream watched_stream;

typedef struct {
    pthread_mutex_t lock;
    past known;
    size_t recent_words; /* shared among the streams */
    uint32_t streams_begun;
    ARRAY(past_lane *) lanes; /* by rising stream; each is the start of a watched_stream */
    ARRAY(watched_stream *) queue;
} follower;

/* Streams are added in rising order. NULL if memory ran out. */
watched_stream *follower_add(follower *self, uint32_t stream);

/* After the stream's last frame. */
void follower_remove(follower *self, watched_stream *stream);

/* From now on other threads may read `buffer`. It begins with the same `used` words as the last. */
void follower_watch(follower *self, watched_stream *stream, const stage_buffer *buffer,
                    uint64_t used);

/* Follows all of the stream's buffer, and then leaves it alone. */
void follower_release(follower *self, watched_stream *own);

/* How many words of each stream's last events are kept. The caller holds the lock. */
size_t follower_recent_words(const follower *self);

void follower_free(follower *self);

#endif
