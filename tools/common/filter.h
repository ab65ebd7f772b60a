/* The options that choose part of an archive: --location, --rank, --from, --to, and kinds. */
#ifndef TOOLS_FILTER_H
#define TOOLS_FILTER_H

#include "ranges.h"

#include <argp.h>
#include <tarc/reader.h>

/* All zero keeps everything. */
typedef struct filter {
    tarc_ranges locations, ranks; /* an empty set keeps all */
    uint64_t from, to;            /* nanoseconds since the first event, both included */
    bool has_to;
} filter;

/* A child parser, whose input is a filter. */
extern const struct argp filter_parser;

void filter_free(filter *filter);

bool filter_keeps_location(const filter *filter, const tarc_location_info *location);

/* The ids of the locations kept, for the caller to free. It ends in usage_error() if an entry of
 * a list matches nothing, which is more often a slip than a wish. */
uint64_t *filter_locations(const filter *filter, const tarc_reader *reader, size_t *count);

/* The first and last time kept, in the archive's ticks. */
tarc_range filter_times(const filter *filter, const tarc_summary *summary);

/* Sets chosen[number] for each kind in a list such as "Enter,mpi_send,Rma*". Case, '_' and '-' do
 * not matter. `events` says whether they are kinds of events or of definitions. */
void choose_kinds(bool chosen[TARC_KIND_LIMIT], const tarc_reader *reader, bool events,
                  const char *list);

#endif
