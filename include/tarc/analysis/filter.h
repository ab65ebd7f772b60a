/* Part of an archive, as people choose it: the filters of `tarc stats`. */
#ifndef TARC_ANALYSIS_FILTER_H
#define TARC_ANALYSIS_FILTER_H

#include <tarc/reader.h>

TARC_BEGIN_C

typedef struct tarc_time_bound /* Frozen */ {
    uint64_t nanoseconds; /* since the first event, or before the last */
    bool is_given, before_end;
} tarc_time_bound;

/* All zero keeps everything. */
typedef struct tarc_filter /* Frozen */ {
    tarc_ranges locations, ranks, worlds; /* an empty set keeps all */
    tarc_time_bound from, to;             /* both included */
} tarc_filter;

/* Adds a list such as "0,2,8-15" to "location", "rank" or "world", or sets "from" or "to" to a time
 * such as "1.5s" or "-1s". Free the filter after any result. */
TARC_API tarc_status tarc_filter_add(tarc_filter *filter, const char *name, const char *text);
TARC_API void tarc_filter_free(tarc_filter *filter);

/* The first and last time that it keeps, in ticks. */
TARC_API tarc_range tarc_filter_times(const tarc_filter *filter, const tarc_summary *summary);

/* The locations that it keeps; `ids` has room for all. It fails if an entry of a list matches
 * nothing, which is more often a slip than a wish. */
TARC_API tarc_status tarc_filter_locations(const tarc_filter *filter, const tarc_reader *reader,
                                           uint64_t *ids, size_t *count);

TARC_END_C

#endif
