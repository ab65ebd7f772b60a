/* The file that a part's streams of events share. Each of its frames holds a piece of one stream,
 * or a table of earlier pieces, which spares readers the walk from frame to frame. */
#ifndef TARC_FORMAT_PIECES_H
#define TARC_FORMAT_PIECES_H

#include "format/frame.h"
#include "support/array.h"

#define PIECE_TABLE UINT32_MAX

/* As in a table. `offset` is of its frame in the file, and `position` of its bytes in the stream.
 * A table has the stream PIECE_TABLE, and for a position the offset up to which it lists. */
typedef struct {
    uint64_t offset, position;
    uint32_t size, stream;
} piece;

static inline uint64_t piece_end_offset(const piece *item)
{
    return item->offset + sizeof(frame_header) + item->size;
}

/* Appends the frame of `item`, which need have no offset yet. */
tarc_status piece_build(bytes *frame, const piece *item, const void *data, uint64_t latest_table,
                        uint64_t seed);

typedef struct {
    uint32_t number;
    size_t first_extent, extent_count;
} mapped_stream;

/* Where each stream's bytes are. Streams rise, and so do the positions of each. */
typedef struct {
    ARRAY(mapped_stream) streams;
    ARRAY(file_extent) extents;
} piece_map;

/* Passes over damage and what is still being written. Free `map` after any result. */
tarc_status piece_map_read(const frame_file *frames, piece_map *map);
void piece_map_free(piece_map *map);

/* Narrows the open file to one stream, for as long as `map` lasts. False if it has no piece. */
bool piece_map_select(const piece_map *map, uint32_t stream, input_file *file);

/* Finds the damage, in a file that is closed, which reading its streams would not meet. */
tarc_status pieces_check(const frame_file *frames);

#endif
