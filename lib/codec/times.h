/* The time steps of a chunk, which are nearly all of its bytes. How long a step takes depends on
 * the event that ends it, so each symbol names the prefix code that its steps use. */
#ifndef TARC_CODEC_TIMES_H
#define TARC_CODEC_TIMES_H

#include "codec/body.h"
#include "codec/prefix_code.h"

enum { TIMES_COLUMN, TIMES_CODED };
enum { MAX_TIME_CODES = 128 };

/* The steps are cut into lanes, which a reader's CPU works on side by side. Each has count / LANES
 * steps, and the last one also the rest. */
enum { LANES = 4 };

typedef struct time_encoder time_encoder;

time_encoder *time_encoder_new(void);
void time_encoder_free(time_encoder *encoder);

typedef struct {
    size_t count, symbol_count;
    const uint16_t *symbols;
    uint32_t *steps;
} short_steps;

/* Puts the codes in the body and the bits in `bits`. The steps count in *unit, which is multiplied
 * by what they all can be divided by, as they are divided by it. */
void times_encode(time_encoder *encoder, short_steps input, uint64_t *unit, body *output,
                  bytes *bits);

/* Room that decoding may reuse from chunk to chunk. Zero is new. */
typedef struct {
    ARRAY(uint64_t) entries;
    ARRAY(struct symbol_code) by_symbol;
} time_decoder;

void time_decoder_free(time_decoder *decoder);

/* `bits` has 8 readable bytes past its end. Marks `input` failed if it is malformed; false if
 * memory ran out. */
bool times_decode(time_decoder *decoder, span *input, span bits, const uint16_t *symbols,
                  size_t count, size_t symbol_count, uint64_t base_time, uint64_t *times);

#endif
