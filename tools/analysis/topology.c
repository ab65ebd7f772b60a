#include "topology.h"

#include "common/memory.h"

topology *topology_new(const tarc_reader *reader)
{
    topology *result = allocate(1, sizeof *result);
    result->reader = reader;
    result->place_count = tarc_reader_summary(reader)->locations;
    result->places = allocate(result->place_count, sizeof(place));
    key_map processes = {0};
    for (uint32_t index = 0; index < result->place_count; index++) {
        const tarc_location_info *info = tarc_reader_location(reader, index);
        map_entry *process =
            map_insert(&processes, key_of_four(info->process, info->world, info->rank, 0));
        if (process->number == 0)
            process->number = ++result->process_count;
        result->places[index] = (place){info, index, (uint32_t)process->number - 1};
        map_insert(&result->places_by_id, (tarc_key){info->id, 0})->pointer =
            &result->places[index];
    }
    key_map_free(&processes);
    return result;
}

void topology_free(topology *topology)
{
    key_map_free(&topology->places_by_id);
    free(topology->places);
    free(topology);
}

const place *peer_of(const topology *topology, const place *from, tarc_id communicator,
                     uint32_t rank)
{
    const tarc_location_info *peer =
        tarc_reader_peer(topology->reader, communicator, from->info, rank);
    return peer ? &topology->places[peer->index] : NULL;
}
