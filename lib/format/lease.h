/* A lease: one host's word that it is up, and which of its processes still write the archive. */
#ifndef TARC_FORMAT_LEASE_H
#define TARC_FORMAT_LEASE_H

#include "format/frame.h"
#include "support/array.h"
#include "support/units.h"

/* It is renewed this often, and its host counts as dead when it is this old. */
#define LEASE_RENEWAL (10 * NANOSECONDS_PER_SECOND)
#define LEASE_TERM (30 * NANOSECONDS_PER_SECOND)

/* A process with a lease publishes its stage at least this often. Readers allow a little more, for
 * the writing and for what their own host has cached. */
#define PUBLISHING_INTERVAL (5 * NANOSECONDS_PER_SECOND)
#define PUBLISHING_DELAY (7 * NANOSECONDS_PER_SECOND)

/* A lease's name is never 0, and its top bits say which shard holds it. */
enum { LEASE_SHARD_SHIFT = 48 };

typedef struct {
    uint64_t date;          /* by the file system's clock, which all hosts can ask */
    uint64_t monotonic;     /* that moment on its host */
    uint64_t tickets;       /* it says nothing of this one or a later one */
    ARRAY(uint64_t) living; /* tickets, rising */
} lease_terms;

tarc_status lease_build(bytes *contents, const lease_terms *terms, uint64_t name);

/* Free `living` after any result. */
tarc_status lease_read(const frame_file *frames, lease_terms *terms);

/* Whether the holder of a ticket had not ended when it was written. */
bool lease_covers(const lease_terms *terms, uint64_t ticket);

#endif
