/* The one way into zstd. */
#ifndef TARC_FORMAT_PACKING_H
#define TARC_FORMAT_PACKING_H

#include "support/bytes.h"

#include <stdlib.h>

#define ZSTD_STATIC_LINKING_ONLY /* for its allocator; the shared library has that too */
#include <zstd.h>

enum { QUICK_LEVEL = 1 };

/* zstd allocates through this library's malloc(), which in the shelter is tarc's own. */
static inline void *allocate_for_zstd(void *unused, size_t size)
{
    (void)unused;
    return malloc(size);
}

static inline void free_for_zstd(void *unused, void *block)
{
    (void)unused;
    free(block);
}

static inline ZSTD_CCtx *zstd_new_compressor(void)
{
    return ZSTD_createCCtx_advanced((ZSTD_customMem){allocate_for_zstd, free_for_zstd, NULL});
}

static inline ZSTD_DCtx *zstd_new_decompressor(void)
{
    return ZSTD_createDCtx_advanced((ZSTD_customMem){allocate_for_zstd, free_for_zstd, NULL});
}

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
