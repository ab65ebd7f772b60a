/* What the filters of the options mean in one archive. */
#ifndef TARC_MERGE_SELECTION_H
#define TARC_MERGE_SELECTION_H

#include "rewrite/conversion.h"
#include "support/map.h"

typedef struct selection {
    const tarc_merge_options *options;
    uint64_t from, to; /* in the archive's ticks */
    id_map keeps_region;
} selection;

bool filters_regions(const tarc_merge_options *options);
bool has_filters(const tarc_merge_options *options);

/* Refuses an entry that matches nothing, which is more often a slip than a wish. Free the
 * selection after any result. */
tarc_status selection_make(selection *chosen, const tarc_merge_options *options,
                           const tarc_reader *reader);
void selection_free(selection *chosen);

bool selection_keeps_location(const selection *chosen, const tarc_location_info *location);
bool selection_keeps_region(const selection *chosen, tarc_id region);

#endif
