/* The one way into zstd. */
#ifndef TARC_FORMAT_PACKING_H
#define TARC_FORMAT_PACKING_H

#include "support/bytes.h"

#include <zstd.h>

enum { QUICK_LEVEL = 1 };

/* Appends a zstd frame, or marks `output` failed. At the quick level, zstd's own table of 128 KiB
 * would take longer to touch than most pieces take to compress, and find little more. */
static inline void zstd_append(ZSTD_CCtx *zstd, int level, const void *data, size_t size,
                               bytes *output)
{
    enum { QUICK_HASH_LOG = 12 };
    size_t bound = ZSTD_compressBound(size);
    uint8_t *room = zstd ? bytes_room(output, bound) : NULL;
    output->failed |= !room;
    if (!room)
        return;
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, level == QUICK_LEVEL ? QUICK_HASH_LOG : 0);
    size_t packed = ZSTD_compress2(zstd, room, bound, data, size);
    output->failed |= ZSTD_isError(packed) != 0;
    output->size += output->failed ? 0 : packed;
}

#endif
