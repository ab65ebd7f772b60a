#include "format/frame.h"

#include <inttypes.h>
#include <xxhash.h>

#define FRAME_MAGIC 0x4d5246f7u /* f7 "FRM" */

enum { SCAN_BYTES = 8192, PAYLOAD_SLACK = 8 };

static uint64_t header_checksum(const frame_header *header, uint64_t seed)
{
    return XXH3_64bits_withSeed(header, offsetof(frame_header, header_checksum), seed);
}

size_t frame_begin(bytes *output)
{
    size_t start = output->size;
    bytes_append(output, &(frame_header){0}, sizeof(frame_header));
    return start;
}

tarc_status frame_end(bytes *output, size_t start, frame_header *header, uint64_t seed)
{
    TRY(bytes_status(output));
    size_t payload_size = output->size - start - sizeof *header;
    if (payload_size > MAX_FRAME_PAYLOAD)
        return tarc_set_error(TARC_ERROR_LIMIT, 0, "a frame of %zu bytes is too large",
                              payload_size);
    header->magic = FRAME_MAGIC;
    header->payload_size = (uint32_t)payload_size;
    header->payload_checksum = XXH3_64bits(output->data + start + sizeof *header, payload_size);
    header->header_checksum = header_checksum(header, seed);
    memcpy(output->data + start, header, sizeof *header);
    return TARC_OK;
}

static bool take_header(const frame_file *frames, const void *at, frame_header *header)
{
    if (memcmp(at, &(uint32_t){FRAME_MAGIC}, sizeof header->magic) != 0)
        return false;
    memcpy(header, at, sizeof *header);
    return header->header_checksum == header_checksum(header, frames->seed) &&
           (header->stream == frames->stream || frames->stream == ANY_STREAM) &&
           header->payload_size <= MAX_FRAME_PAYLOAD;
}

static tarc_status fail_frame(const frame_file *frames, uint64_t offset, const char *fault)
{
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s': the frame at byte %" PRIu64 " %s",
                          frames->file.name.text, offset, fault);
}

tarc_status frame_read_header(const frame_file *frames, uint64_t offset, frame_header *header)
{
    uint8_t stored[sizeof *header];
    if (offset > frames->file.size || frames->file.size - offset < sizeof stored)
        return fail_frame(frames, offset, "is cut short");
    TRY(input_read(&frames->file, stored, sizeof stored, offset));
    if (!take_header(frames, stored, header))
        return fail_frame(frames, offset, "has a damaged header, or belongs to another file");
    return TARC_OK;
}

tarc_status frame_read_payload(const frame_file *frames, uint64_t offset,
                               const frame_header *header, bytes *payload)
{
    bytes_clear(payload);
    if (offset + frame_size(header) > frames->file.size)
        return fail_frame(frames, offset, "is cut short");
    uint8_t *room = bytes_room(payload, (size_t)header->payload_size + PAYLOAD_SLACK);
    if (!room)
        return fail_memory();
    TRY(input_read(&frames->file, room, header->payload_size, offset + sizeof *header));
    if (XXH3_64bits(room, header->payload_size) != header->payload_checksum)
        return fail_frame(frames, offset, "fails its checksum");
    memset(room + header->payload_size, 0, PAYLOAD_SLACK);
    payload->size = header->payload_size;
    return TARC_OK;
}

/* Reads the bytes of every header that could start in [start, start + SCAN_BYTES). */
static tarc_status read_window(const frame_file *frames, uint64_t start, uint8_t *window,
                               size_t *starts)
{
    uint64_t left = frames->file.size - sizeof(frame_header) + 1 - start;
    *starts = left < SCAN_BYTES ? left : SCAN_BYTES;
    return input_read(&frames->file, window, *starts - 1 + sizeof(frame_header), start);
}

tarc_status frame_find_next(const frame_file *frames, uint64_t *offset, uint64_t end,
                            frame_header *header)
{
    uint8_t window[SCAN_BYTES + sizeof *header];
    size_t starts;
    uint64_t start = *offset;
    *offset = NO_OFFSET;
    for (; start < end && start + sizeof *header <= frames->file.size; start += starts) {
        TRY(read_window(frames, start, window, &starts));
        for (size_t i = 0; i < starts && start + i < end; i++)
            if (take_header(frames, window + i, header)) {
                *offset = start + i;
                return TARC_OK;
            }
    }
    return TARC_OK;
}

tarc_status frame_find_last(const frame_file *frames, uint32_t type, uint64_t *offset,
                            frame_header *header)
{
    uint8_t window[SCAN_BYTES + sizeof *header];
    *offset = NO_OFFSET;
    if (frames->file.size < sizeof *header)
        return TARC_OK;
    for (uint64_t block = (frames->file.size - sizeof *header) / SCAN_BYTES + 1; block-- > 0;) {
        uint64_t start = block * SCAN_BYTES;
        size_t starts;
        TRY(read_window(frames, start, window, &starts));
        while (starts-- > 0)
            if (take_header(frames, window + starts, header) && header->type == type &&
                start + starts + frame_size(header) <= frames->file.size) {
                *offset = start + starts;
                return TARC_OK;
            }
    }
    return TARC_OK;
}
