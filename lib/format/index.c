#include "format/index.h"

enum { RECORD_BYTES_PER_FRAME = 4 << 20 };

/* Each frame's `events` holds the number of frames, so that a cut between two is noticed. */
tarc_status index_build(bytes *contents, const anchor *head, const bytes *records)
{
    bytes_append(contents, head->stored.data, head->stored.size);
    size_t frames = records->size / RECORD_BYTES_PER_FRAME + 1;
    TRY(bytes_status(records));
    for (size_t i = 0; i < frames; i++) {
        size_t start = i * RECORD_BYTES_PER_FRAME;
        size_t size = i + 1 < frames ? RECORD_BYTES_PER_FRAME : records->size - start;
        frame_header header = {.sequence = i, .previous_offset = NO_OFFSET, .events = frames};
        TRY(records_to_frame(contents, size ? records->data + start : NULL, size, NULL, &header,
                             frame_seed(head->statement.uuid)));
    }
    return TARC_OK;
}

static tarc_status read_frames(const frame_file *frames, const anchor *head, bytes *piece,
                               bytes *records)
{
    uint64_t offset = head->stored.size;
    uint8_t *copy = bytes_room(piece, offset);
    if (!copy)
        return fail_memory();
    TRY(input_read(&frames->file, copy, offset, 0));
    bool fits = memcmp(copy, head->stored.data, offset) == 0;
    for (uint64_t i = 0, count = 1; fits && i < count; i++) {
        frame_header header;
        TRY(frame_read_header(frames, offset, &header));
        TRY(records_from_frame(frames, offset, &header, NULL, piece));
        TRY(records_check_size(&frames->file, records->size + piece->size));
        bytes_append(records, piece->data, piece->size);
        fits = header.sequence == i;
        count = header.events;
        offset += frame_size(&header);
    }
    if (!fits || offset != frames->file.size)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0,
                              "'%s' is damaged, or belongs to another archive",
                              frames->file.name.text);
    return bytes_status(records);
}

tarc_status index_read(const frame_file *frames, const anchor *head, bytes *records)
{
    bytes piece = {0};
    tarc_status status = read_frames(frames, head, &piece, records);
    bytes_free(&piece);
    return status;
}
