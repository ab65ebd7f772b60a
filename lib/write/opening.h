/* Turns the past into events, with which a reader can begin in the middle of a run. */
#ifndef TARC_WRITE_OPENING_H
#define TARC_WRITE_OPENING_H

#include "write/past.h"

/* Replaces the `opening` of each lane, which are by rising stream. It ends with the lane's last
 * events, as far as they fit in `recent_words`. */
tarc_status openings_make(const past *known, past_lane *const *lanes, size_t count,
                          size_t recent_words);

/* Drops the oldest of a lane's recent events, to leave at most so many words. */
void recent_trim(past_lane *lane, size_t words);

#endif
