/* The streams of a part with a bounded tail. Each becomes a list of chunks, numbered from 0: its
 * opening in the oldest segment, then what follows that in the segments and in the stage. */
#ifndef TARC_READ_SEGMENTS_H
#define TARC_READ_SEGMENTS_H

#include "read/reader.h"

/* Fills the part's `salvaged`. If its writer may still be at work, the stage counts, and the newest
 * chunks are read at once, within a budget that `parts` share. */
tarc_status segments_load(tarc_reader *reader, part_state *part, bool finished, size_t parts);

/* Sets the end of a location of such a part, which has its `salvaged`, if there is any. Notes
 * damage if a finished part lacks some of its events. */
tarc_status segments_settle(tarc_reader *reader, location_state *location,
                            const stream_entry *stream);

/* A chunk's payload, with 8 bytes to spare. */
tarc_status segments_fetch(const part_state *part, const staged_chunk *chunk, bytes *payload);

/* Whether the latest failure, `status`, is that of reading a segment which has been deleted. One
 * that is open gives ESTALE, if another host did it. */
bool segment_has_gone(tarc_status status);

/* Notes that the part's events end early for a cursor, as the next were dropped under it. */
tarc_status segments_note_overtaken(tarc_reader *reader, const part_state *part);

/* Sets the properties that remember what the parts have dropped and forgotten, and notes those
 * properties, also where they come from a copy. */
tarc_status segments_note_dropped(tarc_reader *reader);

#endif
