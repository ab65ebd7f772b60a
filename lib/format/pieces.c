#include "format/pieces.h"

#include <inttypes.h>

typedef ARRAY(piece) piece_list;

/* What the tables say. */
typedef struct {
    piece_list pieces;
    uint64_t end;      /* they list all pieces in front of this offset */
    uint64_t file_end; /* of the last frame */
} listing;

tarc_status piece_build(bytes *frame, const piece *item, const void *data, uint64_t latest_table,
                        uint64_t seed)
{
    frame_header header = {.type = FRAME_PIECE,
                           .stream = JOURNAL_STREAM,
                           .sequence = item->stream,
                           .previous_offset = latest_table,
                           .events_before = item->position,
                           .times = NO_TIMES,
                           .stream_times = NO_TIMES};
    size_t start = frame_begin(frame);
    bytes_append(frame, data, item->size);
    return frame_end(frame, start, &header, seed);
}

static piece piece_at(uint64_t offset, const frame_header *header)
{
    return (piece){offset, header->events_before, header->payload_size, (uint32_t)header->sequence};
}

static tarc_status fail_piece(const frame_file *frames, uint64_t offset)
{
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s': the frame at byte %" PRIu64 " is misplaced",
                          frames->file.name.text, offset);
}

/* A stream's earlier bytes are earlier in the file, so no stream is longer than that. */
static bool is_possible(const piece *item, uint64_t end)
{
    return item->stream != PIECE_TABLE && item->position <= item->offset && item->offset < end &&
           piece_end_offset(item) <= end;
}

static tarc_status read_table(const frame_file *frames, uint64_t offset, frame_header *header,
                              bytes *payload, piece_list *pieces)
{
    TRY(frame_read_header(frames, offset, header));
    TRY(frame_read_payload(frames, offset, header, payload));
    if (header->type != FRAME_PIECE || header->sequence != PIECE_TABLE ||
        header->events_before > offset)
        return fail_piece(frames, offset);
    piece item;
    for (size_t at = 0; at + sizeof item <= payload->size; at += sizeof item) {
        memcpy(&item, payload->data + at, sizeof item);
        if (!is_possible(&item, header->events_before))
            return fail_piece(frames, offset);
        NEED(ARRAY_PUSH(*pieces, item));
    }
    return TARC_OK;
}

/* Every frame names the latest table, so the last frame leads to all of them. */
static tarc_status read_tables(const frame_file *frames, bytes *payload, listing *listed)
{
    frame_header header;
    uint64_t offset;
    TRY(frame_find_last(frames, FRAME_PIECE, &offset, &header));
    if (offset == NO_OFFSET)
        return TARC_OK;
    listed->file_end = offset + frame_size(&header);
    if (header.sequence != PIECE_TABLE)
        offset = header.previous_offset;
    for (frame_file front = *frames; offset != NO_OFFSET; offset = header.previous_offset) {
        TRY(read_table(&front, offset, &header, payload, &listed->pieces));
        listed->end = header.events_before > listed->end ? header.events_before : listed->end;
        front.file.size = offset;
    }
    return TARC_OK;
}

/* A gap is room that a thread has taken and not filled. If it is damage, its stream will tell. */
static tarc_status walk_from(const frame_file *frames, uint64_t offset, piece_list *pieces)
{
    while (offset < frames->file.size) {
        frame_header header;
        tarc_status status = frame_read_header(frames, offset, &header);
        if (status == TARC_ERROR_DAMAGED)
            status = frame_find_next(frames, &offset, frames->file.size, &header);
        if (status != TARC_OK || offset == NO_OFFSET)
            return status;
        piece item = piece_at(offset, &header);
        if (header.type == FRAME_PIECE && is_possible(&item, frames->file.size))
            NEED(ARRAY_PUSH(*pieces, item));
        offset += frame_size(&header);
    }
    return TARC_OK;
}

static int compare_pieces(const void *left_pointer, const void *right_pointer)
{
    const piece *left = left_pointer, *right = right_pointer;
    ORDER(left->stream, right->stream);
    ORDER(left->offset, right->offset);
    return 0;
}

/* A write that failed is tried again at the same position, further on in the file. */
static size_t drop_replaced(piece *pieces, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        while (kept > 0 && pieces[kept - 1].position + pieces[kept - 1].size > pieces[i].position)
            kept--;
        pieces[kept++] = pieces[i];
    }
    return kept;
}

/* Other threads write behind a piece that is not whole yet, so the file's size does not show it. */
static tarc_status drop_unfinished(const frame_file *frames, uint64_t listed_end, bytes *payload,
                                   const piece *pieces, size_t *count)
{
    for (; *count > 0 && pieces[*count - 1].offset >= listed_end; --*count) {
        frame_header header;
        uint64_t offset = pieces[*count - 1].offset;
        tarc_status status = frame_read_header(frames, offset, &header);
        if (status == TARC_OK)
            status = frame_read_payload(frames, offset, &header, payload);
        if (status != TARC_ERROR_DAMAGED)
            return status;
    }
    return TARC_OK;
}

static tarc_status add_stream(piece_map *map, const piece *pieces, size_t count)
{
    if (count > 0)
        NEED(ARRAY_PUSH(map->streams, (mapped_stream){pieces->stream, map->extents.count, count}));
    for (const piece *item = pieces; item < pieces + count; item++)
        NEED(ARRAY_PUSH(map->extents, (file_extent){item->position, item->size,
                                                    item->offset + sizeof(frame_header)}));
    return TARC_OK;
}

static tarc_status fill_map(const frame_file *frames, bytes *payload, listing *listed,
                            piece_map *map)
{
    piece_list *all = &listed->pieces;
    tarc_status status = read_tables(frames, payload, listed);
    if (status == TARC_ERROR_DAMAGED)
        listed->end = all->count = 0;
    else
        TRY(status);
    TRY(walk_from(frames, listed->end, all));
    SORT(*all, compare_pieces);
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        while (end < all->count && all->at[end].stream == all->at[first].stream)
            end++;
        size_t count = drop_replaced(all->at + first, end - first);
        TRY(drop_unfinished(frames, listed->end, payload, all->at + first, &count));
        TRY(add_stream(map, all->at + first, count));
    }
    return TARC_OK;
}

tarc_status piece_map_read(const frame_file *frames, piece_map *map)
{
    bytes payload = {0};
    listing listed = {0};
    tarc_status status = fill_map(frames, &payload, &listed, map);
    free(listed.pieces.at);
    bytes_free(&payload);
    return status;
}

void piece_map_free(piece_map *map)
{
    free(map->streams.at);
    free(map->extents.at);
}

static int compare_streams(const void *number, const void *stream)
{
    ORDER(*(const uint32_t *)number, ((const mapped_stream *)stream)->number);
    return 0;
}

bool piece_map_select(const piece_map *map, uint32_t stream, input_file *file)
{
    const mapped_stream *found =
        map->streams.count == 0
            ? NULL
            : bsearch(&stream, map->streams.at, map->streams.count, sizeof *found, compare_streams);
    if (found)
        input_gather(file, map->extents.at + found->first_extent, found->extent_count);
    return found != NULL;
}

static tarc_status check_listed(const frame_file *frames, const listing *listed)
{
    frame_header header;
    for (size_t i = 0; i < listed->pieces.count; i++) {
        const piece *item = &listed->pieces.at[i];
        TRY(frame_read_header(frames, item->offset, &header));
        piece stated = piece_at(item->offset, &header);
        if (memcmp(&stated, item, sizeof stated) != 0)
            return fail_piece(frames, item->offset);
    }
    if (listed->file_end == frames->file.size)
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' has no whole frame from byte %" PRIu64 " on",
                          frames->file.name.text, listed->file_end);
}

tarc_status pieces_check(const frame_file *frames)
{
    bytes payload = {0};
    listing listed = {0};
    tarc_status status = read_tables(frames, &payload, &listed);
    if (status == TARC_OK)
        status = check_listed(frames, &listed);
    free(listed.pieces.at);
    bytes_free(&payload);
    return status;
}
