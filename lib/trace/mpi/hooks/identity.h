/* Keys for communicators, windows and files, which all members work out alike with no message.
 *
 * A family is the things of one kind that one parent makes with the same members. All members make
 * them in the same order, so a count tells them apart. The count wraps, and a freed thing's
 * identity is then used again: so memory does not grow with the number of things ever made. */
#ifndef TRACE_MPI_IDENTITY_H
#define TRACE_MPI_IDENTITY_H

#include "registry.h"

typedef struct identity {
    tarc_key key;
    tarc_id id;           /* TARC_NO_ID until its first user defines it */
    uint64_t collectives; /* so far; it carries on when the identity is used again */
    uint64_t lives;       /* how often it has been taken */
    bool taken;
    unsigned depth;
    struct identity *scope; /* whose families its children join: itself, or an ancestor */
} identity;

/* Registers a copy of a thing, whose first field points to its identity, and gives the copy one.
 * `parent` is NULL where the members have no parent in common. `family` covers the kind and the
 * members. NULL if memory ran out. */
void *thing_register(registry *things, tarc_key handle, const void *thing, size_t size,
                     const identity *parent, tarc_key family);

/* For a thing that was taken out of its registry: forgets it if MPI has freed it, or puts it back.
 */
void thing_settle(registry *things, tarc_key handle, void *thing, bool freed);

#endif
