/* Distributions still ship libotf2 3.0, which steps over the events that 3.2 has added, and cannot
 * write them. Those hold nothing but numbers, so for such a library tarc does their bytes itself.
 */
#ifndef TARC_OTF2_CONVERT_RECENT_H
#define TARC_OTF2_CONVERT_RECENT_H

#include "otf2/convert/scan.h"
#include "otf2/forms.h"

enum { MOST_RECENT_FIELDS = 4 };

/* The kind of the event at a position of a file, with its fields; or 0 if it is none of those.
 * Positions count from 1, and must rise. */
uint32_t recent_read(otf2_walk *walk, uint64_t position, uint64_t fields[MOST_RECENT_FIELDS]);

/* The chunk that libotf2 is filling. */
typedef struct {
    otf2_chunk chunk;
    uint64_t events_ahead; /* written past chunk.at */
} open_chunk;

/* Has libotf2 write an event of the same size, and puts this one in its place. */
OTF2_ErrorCode recent_write(OTF2_EvtWriter *writer, OTF2_AttributeList *list, open_chunk *open,
                            const tarc_event *event);

#endif
