/* Counting the claims of a roll call, and saying who is missing. */
#ifndef TARC_COLL_CENSUS_H
#define TARC_COLL_CENSUS_H

#include "coll/mailbox.h"

#include <inttypes.h>

#define CLAIMS "claims"
#define CLAIM_FORMAT "%" PRIu32 "-%" PRIu32 "-%" PRIx64 /* rank, size and nonce */

typedef struct {
    uint32_t rank, size;
    uint64_t nonce;    /* this process's alone, and not 0 */
    uint64_t deadline; /* in nanoseconds */
    const char *archive;
} roll_member;

typedef struct {
    uint32_t size;
    uint64_t *nonces; /* by rank; 0 for one that nobody claims */
    size_t claims;
    uint32_t doubled;            /* a rank that is claimed twice, or TARC_NO_RANK */
    uint32_t odd_rank, odd_size; /* of a claim with another size; that is 0 if there is none */
    bytes names;
} census;

/* `count` is all zero at first, and may be used again. */
tarc_status census_take(census *count, const char *claims, uint32_t size);

/* Succeeds if each rank is claimed exactly once. `action` is what they came for. */
tarc_status census_judge(const census *count, const roll_member *self, const char *action);
void census_free(census *count);

#endif
