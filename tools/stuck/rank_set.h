/* Ranks of any world, each as one number. */
#ifndef TOOLS_STUCK_RANK_SET_H
#define TOOLS_STUCK_RANK_SET_H

#include "common/json_output.h"
#include "common/ranges.h"

#include <tarc/reader.h>

#define UNKNOWN_RANK UINT64_MAX

static inline uint64_t rank_number(uint32_t world, uint32_t rank)
{
    return (uint64_t)world << 32 | rank;
}

static inline uint64_t rank_of(const tarc_location_info *location)
{
    return rank_number(location->world, location->rank);
}

/* Who rank `rank` of a communicator is to `from`, or UNKNOWN_RANK. */
uint64_t rank_of_peer(const tarc_reader *reader, const tarc_location_info *from,
                      tarc_id communicator, uint32_t rank);

/* The same for a member of a communicator's group. */
uint64_t rank_of_member(const tarc_reader *reader, const tarc_definition *group, uint32_t member);

/* "rank 3", "ranks 0-2,5", and with several worlds "rank 0 of world 0 and ranks 1-2 of world 1".
 * The set must be tidy. The caller frees the result. */
char *rank_set_text(const tarc_reader *reader, const ranges *set);
char *rank_text(const tarc_reader *reader, uint64_t rank);

/* [{"world": 0, "first": 1, "last": 71}, ...], and {"world": 0, "rank": 1} or null. */
json_object *rank_set_json(const ranges *set);
json_object *rank_json(uint64_t rank);

#endif
