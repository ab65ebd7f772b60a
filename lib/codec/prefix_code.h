/* Canonical prefix codes over the tokens that stand for time steps.
 *
 * A step below 256 is its own token. A larger one is a token for its top five bits and their
 * position, followed by its other bits as they are: those are noise that nothing compresses.
 * A code with a shift has one coarse token for 2^shift neighbours, and as many more extra bits. */
#ifndef TARC_CODEC_PREFIX_CODE_H
#define TARC_CODEC_PREFIX_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { EXACT_TOKENS = 256, TOKEN_COUNT = 640, TOKEN_BIAS = 176, MAX_CODE_BITS = 11, MAX_SHIFT = 4 };

static inline unsigned token_extra_bits(unsigned token)
{
    return token < EXACT_TOKENS ? 0 : ((token - TOKEN_BIAS) >> 4) - 1;
}

/* The least step that has this token. */
static inline uint32_t token_base(unsigned token)
{
    return token < EXACT_TOKENS ? token : (16 + (token & 15)) << token_extra_bits(token);
}

/* A step is written as its token's code and then its extra bits, which is the step plus this. */
static inline uint64_t token_addend(unsigned token, unsigned shift, uint64_t code)
{
    return (code << (token_extra_bits(token) + shift)) - token_base(token >> shift << shift);
}

/* The coarse tokens in use, in rising order, with their codes. A single token has a code of no
 * bits. */
typedef struct {
    size_t count;
    unsigned shift;
    uint16_t tokens[TOKEN_COUNT];
    uint8_t lengths[TOKEN_COUNT];
    uint16_t codes[TOKEN_COUNT]; /* the first bit is the highest */
} prefix_code;

/* Chooses the shift, the tokens and their lengths from how often each occurs. */
void prefix_code_fit(prefix_code *code, const uint32_t frequencies[TOKEN_COUNT]);

/* Derives the codes from the lengths. False unless they use up the code space exactly. */
bool prefix_code_assign(prefix_code *code);

#endif
