/* A bounded tail: all of a process's chunks go to a row of segments, of which the oldest are
 * dropped. Any thread may call. */
#ifndef TARC_WRITE_TAIL_H
#define TARC_WRITE_TAIL_H

#include "store/store.h"
#include "write/follower.h"

typedef struct tail tail;

/* NULL if memory ran out. It creates nothing yet. */
tail *tail_new(const part_place *part, const tarc_options *options, uint64_t time_unit);

/* Closes the newest segment. Both take NULL. */
tarc_status tail_finish(tail *self);
void tail_free(tail *self);

follower *tail_follower(tail *self);

/* Takes a chunk's frame, whose events have been followed. On failure it may be tried again. */
tarc_status tail_append(tail *self, const bytes *frame);

#endif
