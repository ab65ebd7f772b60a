/* The options that choose part of an archive: --location, --rank, --world, --from, --to, and kinds.
 */
#ifndef TOOLS_FILTER_H
#define TOOLS_FILTER_H

#include "ranges.h"

#include <argp.h>
#include <tarc/analysis.h>

typedef tarc_filter filter;

/* Child parsers, whose input is a filter. The second is for verbs that write an archive from
 * several, whose worlds and end are not known yet. */
extern const struct argp filter_parser, cut_parser;

/* The ids of the locations kept, for the caller to free; or it ends in usage_error(). */
uint64_t *filter_locations(const filter *filter, const tarc_reader *reader, size_t *count);

/* Sets chosen[number] for each kind in a list such as "Enter,mpi_send,Rma*". Case, '_' and '-' do
 * not matter. `events` says whether they are kinds of events or of definitions. */
void choose_kinds(bool chosen[TARC_KIND_LIMIT], const tarc_reader *reader, bool events,
                  const char *list);

#endif
