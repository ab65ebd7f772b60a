#include "codec/steps.h"

#include "codec/kernel.h"
#include "format/raw.h"

#include <stdlib.h>

/* Symbols are counted in this many contexts; one with fewer steps than pay for a code of its own
 * shares one with the others of that sort. */
enum { CONTEXTS = 96, FEWEST_STEPS_FOR_A_CODE = 128 };

/* Added to the length of a step that takes more than 32 bits. Its table entry is then the code, and
 * above that the shift. */
enum { OVERSIZE = 128 };

struct step_encoder {
    /* For each context and token: first how often it occurs, then its addend. */
    uint32_t table[(CONTEXTS + 1) * TOKEN_COUNT];
    uint8_t lengths[(CONTEXTS + 1) * TOKEN_COUNT]; /* with the extra bits */
    uint16_t cells[MAX_CHUNK_WORDS];               /* each step's place in the tables */
};

step_encoder *step_encoder_new(void)
{
    return malloc(sizeof(step_encoder));
}

static inline uint32_t context_of(uint32_t symbol)
{
    return symbol < CONTEXTS ? symbol : CONTEXTS - 64 + (symbol & 63);
}

/* A float's exponent and top four mantissa bits are the token, and unlike counting leading zeros,
 * the conversion has a vector form everywhere. It is exact, as at most 24 bits go in. */
static inline uint32_t token_of(uint32_t step)
{
    uint32_t wide = 0 - (uint32_t)(step >> 24 != 0);
    float rounded = (float)(int32_t)((step >> 8 & wide) | (step & ~wide));
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    uint32_t token = (bits >> 19) - ((127 + 8) * 16 - EXACT_TOKENS) + (wide & 8 * 16);
    uint32_t exact = 0 - (uint32_t)(step < EXACT_TOKENS);
    return (step & exact) | (token & ~exact);
}

KERNEL(find_cells,
       (const uint16_t *restrict symbols, const uint32_t *restrict steps, size_t count,
        uint16_t *restrict cells),
       (symbols, steps, count, cells))
{
    if (!symbols)
        for (size_t i = 0; i < count; i++)
            cells[i] = (uint16_t)token_of(steps[i]);
    else
        for (size_t i = 0; i < count; i++)
            cells[i] = (uint16_t)(context_of(symbols[i]) * TOKEN_COUNT + token_of(steps[i]));
}

static void count_cells(const uint16_t *cells, size_t count, uint32_t *table)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        table[cells[i]]++;
}

static void put_code(const prefix_code *code, bytes *output)
{
    size_t first = code->tokens[0], span_of_tokens = code->tokens[code->count - 1] - first + 1;
    bytes_put_varint(output, code->shift * TOKEN_COUNT + first);
    bytes_put_varint(output, span_of_tokens);
    uint8_t *lengths = bytes_room(output, span_of_tokens);
    if (!lengths)
        return;
    memset(lengths, 0, span_of_tokens);
    for (size_t i = 0; i < code->count; i++)
        lengths[code->tokens[i] - first] = code->lengths[i];
    output->size += span_of_tokens;
}

/* Returns how many bits the context's steps will take. */
static size_t make_code(step_encoder *encoder, size_t context, bytes *output)
{
    uint32_t *row = encoder->table + context * TOKEN_COUNT;
    uint8_t *lengths = encoder->lengths + context * TOKEN_COUNT;
    prefix_code code;
    prefix_code_fit(&code, row);
    prefix_code_assign(&code);
    put_code(&code, output);
    size_t bits = 0;
    for (size_t i = 0; i < code.count; i++) {
        unsigned first = code.tokens[i] << code.shift;
        unsigned length = code.lengths[i] + token_extra_bits(first) + code.shift;
        uint32_t entry = length > 32 ? code.shift << 16 | code.codes[i]
                                     : (uint32_t)token_addend(first, code.shift, code.codes[i]);
        for (unsigned token = first; token < first + (1u << code.shift); token++) {
            bits += (size_t)row[token] * length;
            row[token] = entry;
            lengths[token] = (uint8_t)(length > 32 ? OVERSIZE + length : length);
        }
    }
    return bits;
}

KERNEL(share_if_rare, (const uint32_t *restrict row, uint32_t *restrict shared, bool *is_rare),
       (row, shared, is_rare))
{
    uint32_t total = 0;
    for (size_t token = 0; token < TOKEN_COUNT; token++)
        total += row[token];
    *is_rare = total < FEWEST_STEPS_FOR_A_CODE;
    if (*is_rare)
        for (size_t token = 0; token < TOKEN_COUNT; token++)
            shared[token] += row[token];
}

static size_t make_codes(step_encoder *encoder, size_t contexts, size_t symbol_count, bytes *output)
{
    uint32_t *table = encoder->table, *shared = table + contexts * TOKEN_COUNT;
    memset(shared, 0, TOKEN_COUNT * sizeof *shared);
    bool is_rare[CONTEXTS], any_rare = false;
    size_t own_codes = 0;
    for (size_t context = 0; context < contexts; context++) {
        share_if_rare(table + context * TOKEN_COUNT, shared, &is_rare[context]);
        any_rare |= is_rare[context];
        own_codes += !is_rare[context];
    }
    bytes_put_varint(output, own_codes + any_rare);
    size_t bits = any_rare ? make_code(encoder, contexts, output) : 0;
    uint8_t code_numbers[CONTEXTS] = {0}, next_number = any_rare;
    for (size_t context = 0; context < contexts; context++) {
        if (is_rare[context]) {
            memcpy(table + context * TOKEN_COUNT, shared, TOKEN_COUNT * sizeof *shared);
            memcpy(encoder->lengths + context * TOKEN_COUNT,
                   encoder->lengths + contexts * TOKEN_COUNT, TOKEN_COUNT);
            continue;
        }
        bits += make_code(encoder, context, output);
        code_numbers[context] = next_number++;
    }
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++)
        bytes_put_varint(output, code_numbers[context_of(symbol)]);
    return bits;
}

typedef struct {
    uint8_t *at;
    uint64_t pending; /* its lowest bits */
    unsigned pending_bits;
} bit_writer;

/* Stores the pending bits, of which there are at most 63, and moves past the whole bytes. */
static inline __attribute__((always_inline)) bit_writer drain(bit_writer writer)
{
    uint64_t big_endian = __builtin_bswap64(writer.pending << (-writer.pending_bits & 63));
    memcpy(writer.at, &big_endian, sizeof big_endian);
    return (bit_writer){writer.at + writer.pending_bits / 8, writer.pending,
                        writer.pending_bits % 8};
}

static inline __attribute__((always_inline)) bit_writer
put_step(bit_writer writer, const step_encoder *encoder, size_t cell, uint32_t step)
{
    unsigned length = encoder->lengths[cell] % OVERSIZE;
    uint64_t bits = (uint32_t)(step + encoder->table[cell]);
    if (__builtin_expect(length > 32, 0))
        bits = step + token_addend(cell % TOKEN_COUNT, encoder->table[cell] >> 16,
                                   (uint16_t)encoder->table[cell]);
    writer.pending = writer.pending << length | bits;
    writer.pending_bits += length;
    return drain(writer);
}

/* A few steps nearly always fit in one word, and so need only one store. */
static inline __attribute__((always_inline)) uint8_t *
put_groups(const step_encoder *restrict encoder, const uint16_t *restrict cells,
           const uint32_t *restrict steps, size_t count, size_t group, uint8_t *start)
{
    bit_writer writer = {start, 0, 0};
    size_t i = 0;
    for (; i + group <= count; i += group) {
        bit_writer ahead = writer;
#pragma GCC unroll 4
        for (size_t at = 0; at < group; at++) {
            size_t cell = cells[i + at];
            unsigned length = encoder->lengths[cell];
            ahead.pending = ahead.pending << (length & 63) | (steps[i + at] + encoder->table[cell]);
            ahead.pending_bits += length;
        }
        if (__builtin_expect(ahead.pending_bits < 64, 1))
            writer = drain(ahead);
        else
            for (size_t at = i; at < i + group; at++)
                writer = put_step(writer, encoder, cells[at], steps[at]);
    }
    for (; i < count; i++)
        writer = put_step(writer, encoder, cells[i], steps[i]);
    return writer.at + (writer.pending_bits > 0);
}

KERNEL(put_steps,
       (const step_encoder *restrict encoder, const uint16_t *restrict cells,
        const uint32_t *restrict steps, size_t count, size_t mean_bits, uint8_t **end),
       (encoder, cells, steps, count, mean_bits, end))
{
    *end = mean_bits < 11   ? put_groups(encoder, cells, steps, count, 4, *end)
           : mean_bits < 16 ? put_groups(encoder, cells, steps, count, 3, *end)
                            : put_groups(encoder, cells, steps, count, 2, *end);
}

void steps_encode(step_encoder *encoder, short_steps input, bytes *plain, bytes *bits)
{
    size_t contexts = input.symbol_count < CONTEXTS ? input.symbol_count : CONTEXTS;
    memset(encoder->table, 0, contexts * TOKEN_COUNT * sizeof *encoder->table);
    find_cells(contexts > 1 ? input.symbols : NULL, input.steps, input.count, encoder->cells);
    count_cells(encoder->cells, input.count, encoder->table);
    size_t total = make_codes(encoder, contexts, input.symbol_count, plain);

    uint8_t *end = bytes_room(bits, total / 8 + LANES + sizeof(uint64_t));
    for (size_t lane = 0; end && lane < LANES; lane++) {
        size_t first = input.count / LANES * lane;
        size_t count = lane == LANES - 1 ? input.count - first : input.count / LANES;
        const uint8_t *start = end;
        put_steps(encoder, encoder->cells + first, input.steps + first, count, total / input.count,
                  &end);
        bytes_put_varint(plain, (size_t)(end - start));
        bits->size += (size_t)(end - start);
    }
}
