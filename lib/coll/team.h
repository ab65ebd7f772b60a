/* The pattern of every collective step: statuses go up a binomial tree, the root acts, and its
 * result comes down. A rank that has failed still takes part, so that nobody waits for it. */
#ifndef TARC_COLL_TEAM_H
#define TARC_COLL_TEAM_H

#include "base/error.h"
#include "support/bytes.h"

#include <tarc/archive.h>

/* A size of 1 needs no functions: that is the serial back end. */
typedef struct {
    tarc_collective backend;
    uint64_t step;
} team;

/* Data that is combined on its way up. Each rank absorbs its children's, in rank order, and then
 * packs the sum. Neither is called after a failure, unless that spares the load. */
typedef struct {
    tarc_status (*absorb)(void *context, const bytes *data);
    tarc_status (*pack)(void *context, bytes *data);
    void *context;
} team_load;

typedef struct {
    failure first; /* of the lowest rank that failed */
    uint64_t dropped;
    uint64_t spares_load; /* no failure so far has harmed the data */
} team_status;

static inline bool team_has_load(const team_status *status)
{
    return status->first.status == TARC_OK || status->spares_load;
}

/* Afterwards the root has the status of all ranks. `load` may be NULL. */
void team_gather(team *ranks, team_status *status, const team_load *load);

/* Gives every rank the root's status and `size` bytes of `data`. */
void team_broadcast(team *ranks, team_status *status, void *data, size_t size);

static inline void team_release(const team *ranks)
{
    if (ranks->backend.release)
        ranks->backend.release(ranks->backend.context);
}

/* The tree: every rank but 0 has a parent. */
static inline uint32_t team_parent(const team *ranks)
{
    return ranks->backend.rank & (ranks->backend.rank - 1);
}

/* In rising order. The last has the largest subtree, so whatever goes down goes to it first. */
enum { MAX_CHILDREN = 32 };
size_t team_children(const team *ranks, uint32_t children[MAX_CHILDREN]);

/* A small message of the current step, recognised by its contents. On failure `data` is zero. */
enum { MAX_NOTE_BYTES = 64 };
tarc_status team_send_note(team *ranks, uint32_t to, const void *data, size_t size);
tarc_status team_receive_note(team *ranks, uint32_t from, void *data, size_t size);

#endif
