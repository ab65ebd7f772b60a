/* The time axis that the rows and curves of a report share. */
#ifndef TOOLS_REPORT_AXIS_H
#define TOOLS_REPORT_AXIS_H

#include <stdint.h>

/* Its unit is a tick, unless the page's numbers could then not hold every time. */
typedef struct axis {
    uint64_t first, last; /* in ticks */
    uint64_t length;
    unsigned shift; /* from ticks to units */
} axis;

static inline axis axis_between(uint64_t first, uint64_t last)
{
    axis made = {first, last, last > first ? last - first : 0, 0};
    for (; made.length >> 47; made.length >>= 1)
        made.shift++;
    return made;
}

/* A time outside it is taken to its nearer end. */
static inline uint64_t on_axis(const axis *self, uint64_t time)
{
    uint64_t units = time > self->first ? (time - self->first) >> self->shift : 0;
    return units < self->length ? units : self->length;
}

#endif
