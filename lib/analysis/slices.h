/* What a slice adds to the tables and to the rows of calls. */
#ifndef TARC_ANALYSIS_SLICES_H
#define TARC_ANALYSIS_SLICES_H

#include "analysis/stacks.h"

/* A task may enter the region that it was created with, which is no second call. */
static inline bool repeats_task(const tarc_slice *caller, tarc_id region)
{
    return caller && caller->is_task && caller->region == region;
}

static inline bool is_repetition(const tarc_slice *slice)
{
    return !slice->is_task && repeats_task(slice->caller, slice->region);
}

typedef struct slice_share {
    uint64_t ticks, exclusive_ticks;
    bool counts, is_call;
} slice_share;

/* What a filter leaves of a slice that has just ended. Its caller is told, and so has only that
 * inside: ask once for every slice. */
static inline slice_share share_of(const stacks *all, const tarc_place *place,
                                   const tarc_slice *slice)
{
    const tarc_analysis *analysis = all->extent.analysis;
    uint64_t ticks = slice->end - slice->begin;
    bool counts = true;
    if (analysis->is_filtered) {
        ticks = counted_ticks(analysis, place, slice->begin, slice->end);
        counts = is_counted_in(analysis, place, slice->begin, slice->end);
        tarc_slice *caller = stacks_top(all, place);
        if (caller)
            caller->inner_ticks -= slice->end - slice->begin - ticks;
    }
    return (slice_share){ticks, ticks - slice->inner_ticks, counts,
                         counts && !slice->resumed && !is_repetition(slice)};
}

#endif
