/* An archive's locations and processes, numbered from 0 so that analyses can use arrays. */
#ifndef TOOLS_TOPOLOGY_H
#define TOOLS_TOPOLOGY_H

#include "common/memory.h"

#include <tarc/reader.h>

/* A location, and the number of its process. Threads of one rank have the same number, also in a
 * converted archive, where the reader sees one process in all. */
typedef struct place {
    const tarc_location_info *info;
    uint32_t index; /* info->index */
    uint32_t process;
} place;

typedef struct topology {
    const tarc_reader *reader;
    place *places; /* in the reader's order */
    size_t place_count, process_count;
    key_map places_by_id;
} topology;

topology *topology_new(const tarc_reader *reader);
void topology_free(topology *topology);

/* The place of a location that the reader has, such as an event's. */
static inline const place *place_of(const topology *topology, uint64_t location)
{
    if (location < topology->place_count && topology->places[location].info->id == location)
        return &topology->places[location];
    return key_map_find(&topology->places_by_id, (tarc_key){location, 0})->pointer;
}

/* tarc_reader_peer(), as a place: NULL if it is unknown. */
const place *peer_of(const topology *topology, const place *from, tarc_id communicator,
                     uint32_t rank);

#endif
