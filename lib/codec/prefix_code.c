#include "codec/prefix_code.h"

#include "codec/kernel.h"

#include <string.h>

enum { INDEX_BITS = 10, SMALL_WEIGHTS = 64, BLOCK = 1 << MAX_SHIFT, BITS_FOR_A_LENGTH = 3 };

/* Each entry is a weight above the token's index. Most weights are small, so those are placed by
 * counting, and only the rest by insertion. */
static void sort_by_weight(const prefix_code *code, const uint32_t *frequencies, uint32_t *sorted)
{
    uint16_t starts[SMALL_WEIGHTS + 2] = {0};
    for (size_t i = 0; i < code->count; i++) {
        uint32_t weight = frequencies[code->tokens[i]];
        starts[(weight < SMALL_WEIGHTS ? weight : SMALL_WEIGHTS) + 1]++;
    }
    for (size_t weight = 1; weight <= SMALL_WEIGHTS; weight++)
        starts[weight] += starts[weight - 1];
    size_t first_large = starts[SMALL_WEIGHTS], end = first_large;
    for (uint32_t i = 0; i < code->count; i++) {
        uint32_t weight = frequencies[code->tokens[i]], entry = weight << INDEX_BITS | i;
        size_t place = weight < SMALL_WEIGHTS ? starts[weight]++ : end++;
        for (; place > first_large && sorted[place - 1] > entry; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = entry;
    }
}

/* Huffman's construction with two queues, no weight counting for less than `floor`. */
static bool build_lengths(prefix_code *code, const uint32_t *sorted, uint32_t floor)
{
    size_t leaves = code->count, root = 2 * leaves - 2;
    uint32_t weights[2 * TOKEN_COUNT + 1];
    uint16_t parents[2 * TOKEN_COUNT];
    memset(parents, 0, root * sizeof *parents);
    memset(weights, 0xff, (root + 1) * sizeof *weights); /* a node not yet made is never taken */
    for (size_t i = 0; i < leaves; i++)
        weights[i] = sorted[i] >> INDEX_BITS > floor ? sorted[i] >> INDEX_BITS : floor;
    for (size_t leaf = 0, inner = leaves, node = leaves; node <= root; node++) {
        uint32_t sum = 0;
        for (int child = 0; child < 2; child++) {
            bool take_leaf = (leaf < leaves) & (weights[leaf] <= weights[inner]);
            size_t taken = take_leaf ? leaf : inner;
            leaf += take_leaf;
            inner += !take_leaf;
            parents[taken] = (uint16_t)node;
            sum += weights[taken];
        }
        weights[node] = sum;
    }
    uint32_t *depths = weights, deepest = 0;
    depths[root] = 0;
    for (size_t node = root; node-- > 0;)
        depths[node] = depths[parents[node]] + 1;
    for (size_t i = 0; i < leaves; i++) {
        code->lengths[sorted[i] & ((1u << INDEX_BITS) - 1)] = (uint8_t)depths[i];
        deepest = depths[i] > deepest ? depths[i] : deepest;
    }
    return deepest <= MAX_CODE_BITS;
}

/* Adds up neighbours, and says whether telling them apart saves fewer bits than their lengths take.
 * For counts a and b it saves about 0.7 (a - b)^2 / (a + b). An exact float gives the logarithm. */
KERNEL(merge_pairs,
       (const uint32_t *restrict fine, uint32_t *restrict coarse, size_t count,
        bool *restrict pays),
       (fine, coarse, count, pays))
{
    uint32_t saved = 0, pairs = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t difference = fine[2 * i] - fine[2 * i + 1], sum = fine[2 * i] + fine[2 * i + 1],
                 bits;
        float exact = (float)(int32_t)(sum | 1);
        memcpy(&bits, &exact, sizeof bits);
        uint32_t doubled = difference * difference >> ((bits >> 23) - 127);
        saved += sum >> 16 ? sum : doubled;
        pairs += sum > 0;
        coarse[i] = sum;
    }
    *pays = saved < 2 * BITS_FOR_A_LENGTH * pairs;
}

static bool is_unused(const uint32_t *block)
{
    static const uint32_t zeros[BLOCK];
    return memcmp(block, zeros, sizeof zeros) == 0;
}

void prefix_code_fit(prefix_code *code, const uint32_t frequencies[TOKEN_COUNT])
{
    size_t first = 0, end = TOKEN_COUNT, count = 0;
    while (first < end && is_unused(frequencies + first))
        first += BLOCK;
    while (end > first && is_unused(frequencies + end - BLOCK))
        end -= BLOCK;
    uint32_t merged[TOKEN_COUNT], *coarse = merged, total = 0;
    for (code->shift = 0; code->shift < MAX_SHIFT; coarse += TOKEN_COUNT >> ++code->shift) {
        bool pays;
        merge_pairs(frequencies + first, coarse + first / 2, (end - first) / 2, &pays);
        if (!pays)
            break;
        frequencies = coarse;
        first /= 2;
        end /= 2;
    }
    for (size_t token = first; token < end; token++) {
        code->tokens[count] = (uint16_t)token;
        count += frequencies[token] != 0;
        total += frequencies[token];
    }
    code->count = count;
    code->lengths[0] = 0;
    if (count < 2)
        return;
    uint32_t sorted[TOKEN_COUNT];
    sort_by_weight(code, frequencies, sorted);
    /* Raising the rarest tokens flattens the tree, at a cost of a fraction of a percent. */
    for (uint32_t floor = (total >> MAX_CODE_BITS) + 1; !build_lengths(code, sorted, floor);)
        floor += floor / 2 + 1;
}

bool prefix_code_assign(prefix_code *code)
{
    /* Codes are counted from the left of 16 bits. */
    uint32_t next[MAX_CODE_BITS + 2] = {0};
    for (size_t i = 0; i < code->count; i++)
        next[code->lengths[i] + 1] += 0x10000u >> code->lengths[i];
    for (size_t length = 1; length <= MAX_CODE_BITS + 1; length++)
        next[length] += next[length - 1];
    if (next[MAX_CODE_BITS + 1] != 0x10000)
        return false;
    for (size_t i = 0; i < code->count; i++) {
        code->codes[i] = (uint16_t)(next[code->lengths[i]] >> (16 - code->lengths[i]));
        next[code->lengths[i]] += 0x10000u >> code->lengths[i];
    }
    return true;
}
