/* The contents of a chunk. The plain bytes go through zstd in pieces, because bytes of one sort
 * compress better with statistics of their own. The bits are what zstd could do nothing with. */
#ifndef TARC_CODEC_BODY_H
#define TARC_CODEC_BODY_H

#include "codec/steps.h"

#include <zstd.h>

enum { MAX_BODY_BYTES = 4 << 20 };

typedef struct {
    bytes plain, bits;
    ARRAY(size_t) cuts;
    ZSTD_CCtx *zstd;
    int level;
    step_encoder *coder;
    ARRAY(uint32_t) steps; /* for a column on its way to that */
} body;

typedef struct {
    size_t plain, bits;
} body_mark;

static inline body_mark body_end(const body *output)
{
    return (body_mark){output->plain.size, output->bits.size};
}

void body_clear(body *output);
void body_free(body *output);

/* Ends the current piece, if it is long enough to stand alone. */
void body_cut(body *output);

/* Room for `size` plain bytes of one sort, already counted in; or NULL. */
uint8_t *body_plane(body *output, size_t size);

/* Takes back everything past the mark. */
void body_truncate(body *output, body_mark mark);

/* The same, and returns about how many bytes that would have taken in the chunk. */
size_t body_try_out(body *output, body_mark mark);

/* The same, but they stay. */
size_t body_size_since(const body *output, body_mark mark);

/* Appends the plain bytes from `start` on, as zstd frames. */
void body_compress(const body *input, size_t start, int level, bytes *output);

/* The same two parts, to be read. */
typedef struct {
    span plain, bits;
    step_decoder *coder;
    bool out_of_memory; /* then `plain` has failed too */
} body_input;

#endif
