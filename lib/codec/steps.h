/* Numbers of 32 bits in prefix codes: the time steps of a chunk, which are nearly all of its bytes,
 * and noisy columns. How long a step takes depends on the event that ends it, so each symbol names
 * the code that its steps use. */
#ifndef TARC_CODEC_STEPS_H
#define TARC_CODEC_STEPS_H

#include "codec/prefix_code.h"
#include "support/array.h"
#include "support/bytes.h"

enum { MAX_STEP_CODES = 128 };

/* The steps are cut into lanes, which a reader's CPU works on side by side. Each has count / LANES
 * steps, and the last one also the rest. */
enum { LANES = 4 };

typedef struct step_encoder step_encoder;

/* NULL if memory ran out. free() ends it. */
step_encoder *step_encoder_new(void);

typedef struct {
    size_t count, symbol_count;
    const uint16_t *symbols; /* not read if there is only one */
    const uint32_t *steps;
} short_steps;

/* Appends the codes to `plain`, and the bits to `bits`. */
void steps_encode(step_encoder *encoder, short_steps input, bytes *plain, bytes *bits);

/* Room that decoding may reuse from chunk to chunk. Zero is new. */
typedef struct {
    ARRAY(uint64_t) entries;
    ARRAY(struct symbol_code) by_symbol;
} step_decoder;

void step_decoder_free(step_decoder *decoder);

/* `shape` has all but the steps, and `bits` 8 readable bytes past its end. Marks `input` failed if
 * it is malformed; false if memory ran out. */
bool steps_decode(step_decoder *decoder, span *input, span *bits, short_steps shape,
                  uint64_t *steps);

#endif
