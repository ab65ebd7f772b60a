/* Ranks of any world, each as one number. */
#ifndef TOOLS_STUCK_RANK_SET_H
#define TOOLS_STUCK_RANK_SET_H

#include "common/json_output.h"
#include "common/ranges.h"

#include <tarc/analysis.h>

/* "rank 3", "ranks 0-2,5", and with several worlds "rank 0 of world 0 and ranks 1-2 of world 1".
 * The set must be tidy. The caller frees the result. */
char *rank_set_text(const tarc_reader *reader, const tarc_ranges *set);
char *rank_text(const tarc_reader *reader, uint64_t rank);

/* [{"world": 0, "first": 1, "last": 71}, ...], and {"world": 0, "rank": 1} or null. */
json_object *rank_set_json(const tarc_ranges *set);
json_object *rank_json(uint64_t rank);

#endif
