#include "codec/column.h"
#include "codec/kernel.h"
#include "codec/times.h"
#include "format/raw.h"

#include <stdlib.h>

/* Symbols are counted in this many contexts; one with fewer steps than pay for a code of its own
 * shares the last. */
enum { CONTEXTS = 96, SHARED_CONTEXT = CONTEXTS, FEWEST_STEPS_FOR_A_CODE = 128 };
enum { MAX_BYTES_PER_STEP = 5 };

bool kernels_may_use_avx2 = true;

struct time_encoder {
    /* For each context and token: first how often it occurs, then how it is written. */
    uint32_t table[(CONTEXTS + 1) * TOKEN_COUNT];
    uint16_t cells[MAX_CHUNK_WORDS]; /* each step's place in the table */
};

time_encoder *time_encoder_new(void)
{
    return malloc(sizeof(time_encoder));
}

void time_encoder_free(time_encoder *encoder)
{
    free(encoder);
}

static inline uint32_t context_of(uint32_t symbol)
{
    return symbol < CONTEXTS ? symbol : CONTEXTS - 64 + (symbol & 63);
}

/* A float's exponent and top four mantissa bits are the token, and unlike counting leading zeros,
 * the conversion has a vector form everywhere. It is exact, as at most 24 bits go in. */
static inline uint32_t token_of(uint32_t step)
{
    bool wide = step >> 24 != 0;
    float rounded = (float)(int32_t)(wide ? step >> 8 : step);
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    uint32_t token = (bits >> 19) - ((127 + 8) * 16 - EXACT_TOKENS) + (wide ? 8 * 16 : 0);
    uint32_t exact = 0 - (uint32_t)(step < EXACT_TOKENS);
    return (step & exact) | (token & ~exact);
}

KERNEL(find_cells,
       (const uint16_t *restrict symbols, const uint32_t *restrict steps, size_t count,
        uint16_t *restrict cells),
       (symbols, steps, count, cells))
{
    for (size_t i = 0; i < count; i++)
        cells[i] = (uint16_t)(context_of(symbols[i]) * TOKEN_COUNT + token_of(steps[i]));
}

static void count_cells(const uint16_t *cells, size_t count, uint32_t *table)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        table[cells[i]]++;
}

/* Some clocks count microseconds in nanoseconds. */
static uint32_t divide_out_common_step(short_steps input)
{
    uint32_t divisor = 0;
    for (size_t i = 0; i < input.count && divisor != 1; i++)
        divisor = (uint32_t)common_divisor(input.steps[i], divisor);
    if (divisor < 2)
        return 1;
    for (size_t i = 0; i < input.count; i++)
        input.steps[i] /= divisor;
    return divisor;
}

static void put_code(const prefix_code *code, bytes *output)
{
    size_t first = code->tokens[0], span_of_tokens = code->tokens[code->count - 1] - first + 1;
    bytes_put_varint(output, first);
    bytes_put_varint(output, span_of_tokens);
    uint8_t *lengths = bytes_room(output, span_of_tokens);
    if (!lengths)
        return;
    memset(lengths, 0, span_of_tokens);
    for (size_t i = 0; i < code->count; i++)
        lengths[code->tokens[i] - first] = code->lengths[i];
    output->size += span_of_tokens;
}

/* Bits 0 to 5 of an entry are the length with the extra bits, 8 to 11 without, 16 on the code. */
static void turn_into_entries(uint32_t *row, bytes *output)
{
    prefix_code code;
    prefix_code_fit(&code, row);
    prefix_code_assign(&code);
    put_code(&code, output);
    for (size_t i = 0; i < code.count; i++)
        row[code.tokens[i]] = (uint32_t)code.codes[i] << 16 | (uint32_t)code.lengths[i] << 8 |
                              (code.lengths[i] + token_extra_bits(code.tokens[i]));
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

static void make_codes(uint32_t *table, size_t contexts, size_t symbol_count, bytes *output)
{
    uint32_t *shared = table + (size_t)SHARED_CONTEXT * TOKEN_COUNT;
    memset(shared, 0, TOKEN_COUNT * sizeof *shared);
    bool is_rare[CONTEXTS], any_rare = false;
    size_t own_codes = 0;
    for (size_t context = 0; context < contexts; context++) {
        share_if_rare(table + context * TOKEN_COUNT, shared, &is_rare[context]);
        any_rare |= is_rare[context];
        own_codes += !is_rare[context];
    }
    bytes_put_varint(output, own_codes + any_rare);
    if (any_rare)
        turn_into_entries(shared, output);
    uint8_t code_numbers[CONTEXTS] = {0}, next_number = any_rare;
    for (size_t context = 0; context < contexts; context++) {
        uint32_t *row = table + context * TOKEN_COUNT;
        if (is_rare[context]) {
            memcpy(row, shared, TOKEN_COUNT * sizeof *row);
            continue;
        }
        turn_into_entries(row, output);
        code_numbers[context] = next_number++;
    }
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++)
        bytes_put_varint(output, code_numbers[context_of(symbol)]);
}

typedef struct {
    uint8_t *at;
    uint64_t pending;
    uint64_t pending_bits;
} bit_writer;

static inline __attribute__((always_inline)) void put_step(bit_writer *writer, uint32_t entry,
                                                           uint64_t step)
{
    uint8_t length = (uint8_t)entry;
    uint64_t bits = (step << (entry >> 8 & 63) | entry >> 16) & ((UINT64_C(1) << length) - 1);
    writer->pending |= bits << writer->pending_bits;
    writer->pending_bits += length;
    memcpy(writer->at, &writer->pending, sizeof writer->pending);
    writer->at += writer->pending_bits >> 3;
    writer->pending >>= writer->pending_bits & 56;
    writer->pending_bits &= 7;
}

/* Even and odd steps go to two strings of bits, which a CPU works on side by side. */
KERNEL(put_steps,
       (const time_encoder *encoder, const uint32_t *steps, size_t count, uint8_t **ends),
       (encoder, steps, count, ends))
{
    bit_writer even = {ends[0], 0, 0}, odd = {ends[1], 0, 0};
    for (size_t i = 0; i + 1 < count; i += 2) {
        put_step(&even, encoder->table[encoder->cells[i]], steps[i]);
        put_step(&odd, encoder->table[encoder->cells[i + 1]], steps[i + 1]);
    }
    if (count % 2 != 0)
        put_step(&even, encoder->table[encoder->cells[count - 1]], steps[count - 1]);
    ends[0] = even.at + (even.pending_bits > 0);
    ends[1] = odd.at + (odd.pending_bits > 0);
}

void times_encode(time_encoder *encoder, short_steps input, uint32_t *divisor, body *output,
                  bytes *bits)
{
    *divisor = divide_out_common_step(input);
    bytes_put_varint(&output->plain, *divisor);

    size_t contexts = input.symbol_count < CONTEXTS ? input.symbol_count : CONTEXTS;
    memset(encoder->table, 0, contexts * TOKEN_COUNT * sizeof *encoder->table);
    find_cells(input.symbols, input.steps, input.count, encoder->cells);
    count_cells(encoder->cells, input.count, encoder->table);
    make_codes(encoder->table, contexts, input.symbol_count, &output->plain);

    size_t half = (input.count / 2 + 1) * MAX_BYTES_PER_STEP + sizeof(uint64_t);
    bytes_clear(bits);
    uint8_t *even = bytes_room(bits, 2 * half);
    if (!even)
        return;
    uint8_t *odd = even + half, *ends[] = {even, odd};
    put_steps(encoder, input.steps, input.count, ends);
    size_t even_size = (size_t)(ends[0] - even), odd_size = (size_t)(ends[1] - odd);
    memmove(ends[0], odd, odd_size);
    bits->size = even_size + odd_size;
    bytes_put_varint(&output->plain, even_size);
}
