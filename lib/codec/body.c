#include "codec/body.h"

#include <stdlib.h>

/* A shorter piece does not earn back a zstd frame's header and tables. */
enum { SMALLEST_PIECE = 400 };

void body_clear(body *output)
{
    bytes_clear(&output->plain);
    output->cuts.count = 0;
}

void body_free(body *output)
{
    bytes_free(&output->plain);
    free(output->cuts.at);
    ZSTD_freeCCtx(output->zstd);
}

void body_cut(body *output)
{
    size_t previous = output->cuts.count > 0 ? output->cuts.at[output->cuts.count - 1] : 0;
    if (output->plain.size - previous >= SMALLEST_PIECE &&
        !ARRAY_PUSH(output->cuts, output->plain.size))
        output->plain.failed = true;
}

uint8_t *body_plane(body *output, size_t size)
{
    if (size >= SMALLEST_PIECE)
        body_cut(output);
    uint8_t *room = bytes_room(&output->plain, size);
    if (room)
        output->plain.size += size;
    return room;
}

void body_truncate(body *output, size_t size)
{
    output->plain.size = size;
    while (output->cuts.count > 0 && output->cuts.at[output->cuts.count - 1] >= size)
        output->cuts.count--;
}

void body_compress(const body *input, size_t start, int level, bytes *output)
{
    output->failed |= input->plain.failed;
    for (size_t i = 0; i <= input->cuts.count && !output->failed; i++) {
        size_t end = i < input->cuts.count ? input->cuts.at[i] : input->plain.size;
        if (end <= start)
            continue;
        size_t bound = ZSTD_compressBound(end - start);
        uint8_t *room = bytes_room(output, bound);
        if (!room)
            return;
        size_t size = ZSTD_compressCCtx(input->zstd, room, bound, input->plain.data + start,
                                        end - start, level);
        output->failed |= ZSTD_isError(size) != 0;
        output->size += output->failed ? 0 : size;
        start = end;
    }
}
