/* Raw events to a chunk. */
#ifndef TARC_CODEC_ENCODER_H
#define TARC_CODEC_ENCODER_H

#include "codec/stack.h"
#include "format/frame.h"

#include <tarc/archive.h>
#include <zstd.h>

/* Working memory. One thread uses it at a time, for any stream. */
typedef struct encoder encoder;

/* NULL if memory ran out. */
encoder *encoder_new(tarc_effort effort);
void encoder_free(encoder *coder);

/* For the caller's own use between chunks. */
ZSTD_CCtx *encoder_zstd(encoder *coder);
bytes *encoder_spare_buffer(encoder *coder);

typedef struct {
    const uint64_t *words; /* whole, well-formed events; from 1 to MAX_CHUNK_WORDS words */
    size_t word_count;
    uint64_t base_time;
    uint64_t time_unit; /* above 1, times are rounded down to its multiples */
} raw_events;

/* Appends the chunk to `output`, and sets `events` and `times` in the header. `before` is stored
 * in the chunk; `after` is replaced with the stack past its events. */
tarc_status encoder_encode(encoder *coder, raw_events input, const region_stack *before,
                           region_stack *after, bytes *output, frame_header *header);

#endif
