/* A process's share in its host's lease. The processes of a host that write one archive meet in a
 * small file in /dev/shm, and whichever wakes first renews the lease for all. So it matters not
 * which of them ends, or is held by a debugger. Without /dev/shm each has a lease of its own. */
#ifndef TARC_STORE_ROSTER_H
#define TARC_STORE_ROSTER_H

#include "store/lease.h"

#include <stdatomic.h>

typedef struct {
    atomic_uint_least64_t name, tickets;
    atomic_uint_least64_t due; /* on the monotonic clock */
    atomic_uint_least64_t renewals;
} lease_roster;

/* Zero is no share. It must not move. */
typedef struct {
    const store *archive;
    lease_roster *roster, own;
    char path[48]; /* of the roster, if that is not `own` */
    ino_t inode;
} lease_share;

/* Fills in the statement's lease and ticket. They stay 0 if no lease can be written. */
void lease_join(lease_share *share, const part_place *part, part_statement *statement);

/* Renews it if nobody has in time. Returns when to call again: never, without a share. */
uint64_t lease_renew(lease_share *share);

/* The last to leave removes the lease and the roster. */
void lease_leave(lease_share *share);

#endif
