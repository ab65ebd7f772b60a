/* The body of a chunk: all of it but the coded times. It goes through zstd in pieces, because
 * bytes of one sort compress better with statistics of their own. */
#ifndef TARC_CODEC_BODY_H
#define TARC_CODEC_BODY_H

#include "support/array.h"
#include "support/bytes.h"

#include <zstd.h>

enum { MAX_BODY_BYTES = 4 << 20 };

typedef struct {
    bytes plain;
    ARRAY(size_t) cuts;
    ZSTD_CCtx *zstd;
    int level;
} body;

void body_clear(body *output);
void body_free(body *output);

/* Ends the current piece, if it is long enough to stand alone. */
void body_cut(body *output);

/* Room for `size` bytes of one sort, already counted in; or NULL. */
uint8_t *body_plane(body *output, size_t size);

/* Takes back everything past `size`. */
void body_truncate(body *output, size_t size);

/* Appends the bytes from `start` on, as zstd frames. */
void body_compress(const body *input, size_t start, int level, bytes *output);

#endif
