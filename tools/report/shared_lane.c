#include "shared_lane.h"

shared_lane shared_lane_new(size_t budget, uint64_t length)
{
    /* One mixture follows the other at once, and none has 2^35 calls. */
    size_t count = budget / (1 + LONGEST_TIME + 5 + 3 + CATEGORIES);
    return (shared_lane){allocate(count, sizeof(mixture)), length / count + 1, length};
}

void shared_lane_add(const shared_lane *self, state state, uint64_t begin, uint64_t end)
{
    for (uint64_t bin = begin / self->bin_length; begin < end; bin++) {
        uint64_t edge = (bin + 1) * self->bin_length, until = end < edge ? end : edge;
        self->bins[bin].time[state.category] += until - begin;
        begin = until;
    }
}

void shared_lane_count_call(const shared_lane *self, uint64_t time)
{
    self->bins[time / self->bin_length].calls++;
}

steps shared_lane_finish(shared_lane *self)
{
    steps written = {0};
    for (mixture *bin = self->bins; written.time < self->length; bin++) {
        uint64_t left = self->length - written.time;
        bin->begin = written.time;
        bin->end = bin->begin + (left < self->bin_length ? left : self->bin_length);
        put_mixture(&written, bin);
    }
    free(self->bins);
    return written;
}
