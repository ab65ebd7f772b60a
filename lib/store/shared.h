/* The layout in which a part's streams of events share one file. */
#ifndef TARC_STORE_SHARED_H
#define TARC_STORE_SHARED_H

#include "store/layout.h"

static inline bool is_of_events(stream_id stream)
{
    return stream >= 0 && stream < JOURNAL_STREAM;
}

/* store_append() and store_sync(), for a part that has `shared`. */
tarc_status shared_append(store_output *output, const bytes *frames);
tarc_status shared_sync(const part_place *part);

/* What a reader has learnt of its parts' files. */
struct piece_maps *piece_maps_new(void);
void piece_maps_free(struct piece_maps *maps);

/* store_open() for a stream of events, in either layout. */
tarc_status open_events(const part_place *part, uint32_t stream, frame_file *frames);

/* Looks at the file anew, and appends its streams. */
tarc_status shared_list_streams(const part_place *part, stream_numbers *streams);

#endif
