/* The options that choose part of an archive: --location, --rank, --world, --from, --to, and kinds.
 */
#ifndef TOOLS_FILTER_H
#define TOOLS_FILTER_H

#include "ranges.h"

#include <argp.h>
#include <tarc/analysis.h>

typedef struct time_bound {
    uint64_t nanoseconds; /* since the first event, or before the last */
    bool is_given, before_end;
} time_bound;

/* All zero keeps everything. */
typedef struct filter {
    tarc_ranges locations, ranks, worlds; /* an empty set keeps all */
    time_bound from, to;                  /* both included */
} filter;

/* Child parsers, whose input is a filter. The second is for verbs that write an archive from
 * several, whose worlds and end are not known yet. */
extern const struct argp filter_parser, cut_parser;

void filter_free(filter *filter);

bool filter_keeps_location(const filter *filter, const tarc_location_info *location);

/* The ids of the locations kept, for the caller to free. It ends in usage_error() if an entry of
 * a list matches nothing, which is more often a slip than a wish. */
uint64_t *filter_locations(const filter *filter, const tarc_reader *reader, size_t *count);

/* The first and last time kept, in the archive's ticks. */
tarc_range filter_times(const filter *filter, const tarc_summary *summary);

/* An analysis whose tables are about what the filter keeps; see tarc_analysis_times() and
 * tarc_analysis_selects(). It ends in usage_error() if that is nothing. */
tarc_analysis *open_filtered_analysis(tarc_reader *reader, const filter *filter);

/* Sets chosen[number] for each kind in a list such as "Enter,mpi_send,Rma*". Case, '_' and '-' do
 * not matter. `events` says whether they are kinds of events or of definitions. */
void choose_kinds(bool chosen[TARC_KIND_LIMIT], const tarc_reader *reader, bool events,
                  const char *list);

#endif
