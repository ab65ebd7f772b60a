/* Chooses times that never step back for one location's events, as OTF2 demands. Holding every
 * event at the latest time so far would let one wild reading flatten the rest of the run, so a
 * second cursor looks ahead, and the side that is outnumbered moves. */
#ifndef TARC_OTF2_NORMALISE_TIMELINE_H
#define TARC_OTF2_NORMALISE_TIMELINE_H

#include <tarc/reader.h>

enum { TIMELINE_WINDOW = 64 };

typedef struct timeline {
    tarc_cursor *ahead;
    bool has_ended;
    uint64_t times[TIMELINE_WINDOW]; /* event n's is at n % TIMELINE_WINDOW */
    uint64_t seen, given;            /* events read by `ahead`, and asked about */
    uint64_t latest_step_back;       /* the number of that event, or 0 */
    uint64_t latest_given_time;
} timeline;

/* Close it whatever the result. */
tarc_status timeline_open(timeline *line, tarc_reader *reader, uint64_t location);
void timeline_close(timeline *line);

/* Call it for each event in turn, with its time. */
uint64_t timeline_next(timeline *line, uint64_t time);

/* Afterwards: whether it could read all that it looked ahead for. */
tarc_status timeline_status(const timeline *line);

#endif
