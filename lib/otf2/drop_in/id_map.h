/* Id maps, kept as the items of a MappingTable. */
#ifndef TARC_OTF2_DROP_IN_ID_MAP_H
#define TARC_OTF2_DROP_IN_ID_MAP_H

#include "real.h"

typedef struct id_pair {
    uint64_t local, global;
} id_pair;

struct OTF2_IdMap_struct {
    uint64_t tag;
    OTF2_IdMapMode mode;
    ARRAY(id_pair) pairs; /* sorted by local id */
};

/* A copy of one of libotf2's maps as one of ours, and the reverse. NULL on failure. */
OTF2_IdMap *copy_real_map(const OTF2_IdMap *map, const void *caller);
OTF2_IdMap *copy_map_for_real(const OTF2_IdMap *map, const void *caller);

/* The map that a MappingTable holds. NULL on failure. */
OTF2_IdMap *map_of_table(const tarc_definition *table);

#endif
