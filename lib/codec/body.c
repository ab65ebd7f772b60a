#include "codec/body.h"

#include "format/packing.h"

/* A shorter piece does not earn back a zstd frame's header and tables. */
enum { SMALLEST_PIECE = 400, TRIAL_LEVEL = 3 };

void body_clear(body *output)
{
    bytes_clear(&output->plain);
    bytes_clear(&output->bits);
    output->cuts.count = 0;
}

void body_free(body *output)
{
    bytes_free(&output->plain);
    bytes_free(&output->bits);
    free(output->cuts.at);
    free(output->coder);
    free(output->steps.at);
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

void body_truncate(body *output, body_mark mark)
{
    output->plain.size = mark.plain;
    output->bits.size = mark.bits;
    while (output->cuts.count > 0 && output->cuts.at[output->cuts.count - 1] >= mark.plain)
        output->cuts.count--;
}

void body_compress(const body *input, size_t start, int level, bytes *output)
{
    output->failed |= input->plain.failed || input->bits.failed;
    for (size_t i = 0; i <= input->cuts.count && !output->failed; i++) {
        size_t end = i < input->cuts.count ? input->cuts.at[i] : input->plain.size;
        if (end <= start)
            continue;
        zstd_append(input->zstd, level, input->plain.data + start, end - start, output);
        start = end;
    }
}

size_t body_size_since(const body *output, body_mark mark)
{
    bytes packed = {0};
    body_compress(output, mark.plain, TRIAL_LEVEL, &packed);
    size_t size = packed.failed ? SIZE_MAX : packed.size + output->bits.size - mark.bits;
    bytes_free(&packed);
    return size;
}

size_t body_try_out(body *output, body_mark mark)
{
    size_t size = body_size_since(output, mark);
    body_truncate(output, mark);
    return size;
}
