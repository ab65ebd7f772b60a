/* The regions that events refer to. Those of one name are one: some tracers define each function
 * once for every rank. */
#ifndef TARC_ANALYSIS_REGIONS_H
#define TARC_ANALYSIS_REGIONS_H

#include "analysis/topology.h"

/* Stands for an MPI function whose Enter and Leave were not recorded. */
#define BARE_MPI_REGION (TARC_NO_ID - 1)

typedef struct region {
    const char *name;
    tarc_id id;      /* the first that had the name */
    uint32_t number; /* in the order of finding */
    unsigned classes;
} region;

/* Zero but for the reader is empty. */
typedef struct region_table {
    const tarc_reader *reader;
    ARRAY(region *) found;
    key_map by_id, by_name;
    arena memory;
    bool failed; /* memory ran out, and a stand-in was given; check it once, at the end */
} region_table;

/* Adds the region if it is new. Any id will do: one that nobody defined is named by its number. */
const region *region_of(region_table *regions, tarc_id id);
void regions_free(region_table *regions);

static inline const region *region_if_known(const region_table *regions, tarc_id id)
{
    const map_entry *known = key_map_find(&regions->by_id, (tarc_key){id, 0});
    return known ? known->pointer : NULL;
}

static inline bool region_is(region_table *regions, tarc_id id, unsigned classes)
{
    return region_of(regions, id)->classes & classes;
}

#endif
