#include "lane.h"

/* On the wire, a code is one more than its value here. */
enum { MIXED = 0 };

enum {
    LONGEST_STEP = 5 + 1 + 2 + CATEGORIES,
    USUAL_EXACT_STEP = 4,
    USUAL_MIXED_STEP = 8,
    RESERVE = 3 * LONGEST_STEP
};

static void put_number(lane *self, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        APPEND(self->bytes, (uint8_t)(number | 0x80));
    APPEND(self->bytes, (uint8_t)number);
}

static void put_step(lane *self, uint64_t length, uint32_t wire_code)
{
    put_number(self, length);
    put_number(self, wire_code);
    self->written += length;
    self->steps++;
}

static void put_mixture(lane *self, uint64_t length, const mixture *mixture)
{
    uint64_t most = 1;
    for (size_t i = 0; i < CATEGORIES; i++)
        most = mixture->time[i] > most ? mixture->time[i] : most;
    uint8_t weights[CATEGORIES];
    unsigned mask = 0;
    for (size_t i = 0; i < CATEGORIES; i++) {
        weights[i] = (uint8_t)((mixture->time[i] * UINT8_MAX + most / 2) / most);
        mask |= weights[i] ? 1u << i : 0;
    }
    put_step(self, length, MIXED);
    APPEND(self->bytes, (uint8_t)mask);
    APPEND(self->bytes, (uint8_t)(mask >> 8));
    for (size_t i = 0; i < CATEGORIES; i++)
        if (weights[i])
            APPEND(self->bytes, weights[i]);
}

/* Spreads the bytes that are left over the time that is left, so that a wrong guess of what a
 * step takes costs some detail and never breaks the budget. */
static void choose_resolution(lane *self)
{
    size_t used = self->bytes.count;
    if (used + RESERVE >= self->budget) {
        self->resolution = UINT64_MAX;
        return;
    }
    uint64_t room = self->budget - RESERVE - used;
    uint64_t step_bytes = self->steps ? used / self->steps + 1 : 0;
    if (step_bytes < USUAL_MIXED_STEP)
        step_bytes = USUAL_MIXED_STEP;
    bool all_fit = self->changes_left <= room / USUAL_EXACT_STEP;
    self->resolution = all_fit ? 0 : (self->length - self->written) * step_bytes / room;
}

lane lane_of_one(uint64_t length, size_t budget, uint64_t changes)
{
    lane made = {.budget = budget, .length = length, .changes_left = changes};
    choose_resolution(&made);
    return made;
}

lane lane_of_several(uint64_t length, size_t budget)
{
    size_t bin_count = budget / LONGEST_STEP;
    return (lane){.budget = budget,
                  .length = length,
                  .bins = allocate(bin_count, sizeof(mixture)),
                  .bin_length = length / bin_count + 1};
}

static void put_pending(lane *self)
{
    if (self->pending_length == 0)
        return;
    if (self->pending_is_mixed)
        put_mixture(self, self->pending_length, &self->pending);
    else
        put_step(self, self->pending_length, self->pending_state.code + 1);
    self->pending = (mixture){0};
    self->pending_length = 0;
    self->pending_is_mixed = false;
}

static void add_in_order(lane *self, state state, uint64_t length)
{
    self->changes_left -= self->changes_left > 0;
    if (length >= self->resolution) {
        put_pending(self);
        put_step(self, length, state.code + 1);
        return choose_resolution(self);
    }
    self->pending_is_mixed |= self->pending_length > 0 && state.code != self->pending_state.code;
    self->pending_state = state;
    self->pending.time[state.category] += length;
    self->pending_length += length;
    if (self->pending_length >= self->resolution) {
        put_pending(self);
        choose_resolution(self);
    }
}

static void add_to_bins(const lane *self, state state, uint64_t begin, uint64_t end)
{
    for (uint64_t bin = begin / self->bin_length; begin < end; bin++) {
        uint64_t edge = (bin + 1) * self->bin_length, until = end < edge ? end : edge;
        self->bins[bin].time[state.category] += until - begin;
        begin = until;
    }
}

void lane_add(lane *lane, state state, uint64_t begin, uint64_t end)
{
    if (lane->bins)
        add_to_bins(lane, state, begin, end);
    else
        add_in_order(lane, state, end - begin);
}

static char *base64(const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = allocate(size / 3 + 2, 4), *end = text;
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < size; i++) {
        bits = (bits & 0xff) << 8 | bytes[i];
        for (count += 8; count >= 6; count -= 6)
            *end++ = digits[bits >> (count - 6) & 63];
    }
    if (count > 0) /* atob() needs no padding */
        *end = digits[bits << (6 - count) & 63];
    return text;
}

char *lane_finish(lane *lane)
{
    put_pending(lane);
    for (const mixture *bin = lane->bins; bin && lane->written < lane->length; bin++) {
        uint64_t left = lane->length - lane->written;
        put_mixture(lane, left < lane->bin_length ? left : lane->bin_length, bin);
    }
    char *text = base64(lane->bytes.at, lane->bytes.count);
    free(lane->bytes.at);
    free(lane->bins);
    return text;
}
