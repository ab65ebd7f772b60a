/* The greatest of some values, with when and where it was. */
#ifndef TARC_ANALYSIS_PEAK_H
#define TARC_ANALYSIS_PEAK_H

#include "analysis/topology.h"

/* Zero is none. */
typedef struct peak {
    double value;
    uint64_t time;
    const tarc_place *place;
} peak;

/* Of equal ones the earliest is kept, so that the order in which they come does not matter. */
static inline void raise_peak(peak *self, peak other)
{
    if (self->place && other.value < self->value)
        return;
    if (other.place && (!self->place || other.value > self->value || other.time < self->time ||
                        (other.time == self->time && other.place->index < self->place->index)))
        *self = other;
}

#endif
