#include "codec/steps.h"

#include "codec/kernel.h"

#include <stdlib.h>

/* An entry has 63 less a step's length in its low byte, and its addend, signed, above. Indexing by
 * the first bits of a step finds it. */
struct symbol_code {
    uint32_t first_entry, shift;
};

void step_decoder_free(step_decoder *decoder)
{
    free(decoder->entries.at);
    free(decoder->by_symbol.at);
}

static bool take_lengths(span *input, prefix_code *code, unsigned *longest)
{
    size_t first = span_count(input, (MAX_SHIFT + 1) * TOKEN_COUNT - 1);
    code->shift = (unsigned)(first / TOKEN_COUNT);
    first %= TOKEN_COUNT;
    size_t limit = TOKEN_COUNT >> code->shift;
    size_t tokens = first < limit ? span_count(input, limit - first) : span_fail(input);
    const uint8_t *lengths = span_take(input, tokens);
    code->count = 0;
    *longest = 0;
    for (size_t i = 0; lengths && i < tokens; i++) {
        *longest = lengths[i] > *longest ? lengths[i] : *longest;
        code->tokens[code->count] = (uint16_t)(first + i);
        code->lengths[code->count] = lengths[i];
        code->count += lengths[i] != 0 || tokens == 1;
    }
    return *longest <= MAX_CODE_BITS && prefix_code_assign(code);
}

static bool take_code(step_decoder *decoder, span *input, struct symbol_code *place)
{
    prefix_code code;
    unsigned longest;
    if (!take_lengths(input, &code, &longest)) {
        span_fail(input);
        return true;
    }
    size_t size = (size_t)1 << longest;
    if (!ARRAY_RESERVE(decoder->entries, decoder->entries.count + size))
        return false;
    *place = (struct symbol_code){(uint32_t)decoder->entries.count, 63 - longest};
    uint64_t *entries = decoder->entries.at + decoder->entries.count;
    decoder->entries.count += size;
    for (size_t i = 0; i < code.count; i++) {
        unsigned token = code.tokens[i] << code.shift, spare_bits = longest - code.lengths[i];
        uint64_t entry = token_addend(token, code.shift, code.codes[i]) << 8 |
                         (63 - code.lengths[i] - token_extra_bits(token) - code.shift);
        uint64_t *first = entries + ((size_t)code.codes[i] << spare_bits);
        for (size_t rest = 0; rest < (size_t)1 << spare_bits; rest++)
            first[rest] = entry;
    }
    return true;
}

typedef struct {
    const uint8_t *bytes;
    size_t end, position[LANES]; /* in bits */
} bit_reader;

static inline __attribute__((always_inline)) uint64_t
take_step(const uint64_t *entries, struct symbol_code code, const uint8_t *bytes, size_t *position)
{
    /* A zero on top lets a step have no bits at all. */
    uint64_t window = __builtin_bswap64(load_u64(bytes + *position / 8)) << *position % 8 >> 1;
    uint64_t entry = entries[code.first_entry + (window >> code.shift)];
    *position += 63 - (uint8_t)entry;
    return (window >> (entry & 63)) - (uint64_t)((int64_t)entry >> 8);
}

/* Stops early where a lane runs past the end. */
static inline __attribute__((always_inline)) void take_lanes(const step_decoder *decoder,
                                                             bit_reader *bits,
                                                             const uint16_t *symbols, size_t count,
                                                             uint64_t *restrict steps)
{
    const uint64_t *entries = decoder->entries.at;
    const struct symbol_code *codes = decoder->by_symbol.at, only = *codes;
    bit_reader reader = *bits;
    size_t stride = count / LANES;
    for (size_t i = 0; i < stride; i++) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            if (__builtin_expect(reader.position[lane] > reader.end, 0))
                goto done;
            steps[lane * stride + i] =
                take_step(entries, symbols ? codes[symbols[lane * stride + i]] : only, reader.bytes,
                          &reader.position[lane]);
        }
    }
    for (size_t i = stride * LANES; i < count && reader.position[LANES - 1] <= reader.end; i++)
        steps[i] = take_step(entries, symbols ? codes[symbols[i]] : only, reader.bytes,
                             &reader.position[LANES - 1]);
done:
    *bits = reader;
}

KERNEL(take_steps,
       (const step_decoder *decoder, bit_reader *bits, short_steps shape, uint64_t *restrict steps),
       (decoder, bits, shape, steps))
{
    if (shape.symbol_count > 1 && shape.symbols)
        take_lanes(decoder, bits, shape.symbols, shape.count, steps);
    else
        take_lanes(decoder, bits, NULL, shape.count, steps);
}

bool steps_decode(step_decoder *decoder, span *input, span *bits, short_steps shape,
                  uint64_t *steps)
{
    struct symbol_code codes[MAX_STEP_CODES];
    size_t code_count = span_count(input, MAX_STEP_CODES);
    if (code_count == 0)
        span_fail(input);
    decoder->entries.count = 0;
    for (size_t i = 0; i < code_count && !input->failed; i++)
        if (!take_code(decoder, input, &codes[i]))
            return false;
    if (!ARRAY_RESERVE(decoder->by_symbol, shape.symbol_count))
        return false;
    for (size_t i = 0; i < shape.symbol_count && !input->failed; i++)
        decoder->by_symbol.at[i] = codes[span_count(input, code_count - 1)];
    bit_reader reader = {.bytes = bits->at, .end = 8 * bits->left};
    size_t starts[LANES + 1] = {0};
    for (size_t lane = 0; lane < LANES; lane++) {
        reader.position[lane] = 8 * starts[lane];
        starts[lane + 1] = starts[lane] + span_count(input, bits->left - starts[lane]);
    }
    if (input->failed)
        return true;
    take_steps(decoder, &reader, shape, steps);
    for (size_t lane = 0; lane < LANES; lane++)
        if ((reader.position[lane] + 7) / 8 != starts[lane + 1])
            span_fail(input);
    span_take(bits, starts[LANES]);
    return true;
}
