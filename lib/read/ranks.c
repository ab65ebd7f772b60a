/* Ranks and communicators: which location a peer is. */
#include "read/reader.h"

#include <stdlib.h>
#include <tarc/records.h>

static location_state *find_location(const tarc_reader *reader, uint64_t id)
{
    uint64_t index;
    return id_map_get(&reader->location_by_id, id, &index) ? &reader->locations.at[index] : NULL;
}

const tarc_location_info *tarc_reader_find_location(const tarc_reader *reader, uint64_t id)
{
    const location_state *location = find_location(reader, id);
    return location ? &location->info : NULL;
}

/* A converted archive is one part, whose definitions alone tell its ranks. */
static bool stands_for_a_job(const tarc_reader *reader, const location_state *location)
{
    const part_statement *statement = &location->part->entry->statement;
    return statement->flags & PART_CALLER_IDS && statement->size <= 1 &&
           reader->worlds.at[location->info.world].part_count == 1;
}

/* The location group of the process: for a device, that of the one that created it. */
static uint64_t process_of(const tarc_reader *reader, const location_state *location)
{
    const tarc_definition *found = tarc_reader_find(reader, TARC_SPACE_LOCATION, location->info.id);
    uint64_t id = found ? tarc_as_location(found).location_group : TARC_NO_ID;
    if (!(found = tarc_reader_find(reader, TARC_SPACE_LOCATION_GROUP, id)))
        return id;
    tarc_location_group_fields group = tarc_as_location_group(found);
    bool is_device = group.location_group_type == TARC_LOCATION_GROUP_TYPE_ACCELERATOR;
    return is_device && group.creating_location_group != TARC_NO_ID ? group.creating_location_group
                                                                    : id;
}

/* The first location that is seen of each process gives it the next rank of its world. */
static tarc_status rank_location(tarc_reader *reader, location_state *location, key_map *ranks,
                                 uint32_t *counts)
{
    if (!location || !stands_for_a_job(reader, location))
        return TARC_OK;
    uint32_t world = location->info.world;
    tarc_key process = {process_of(reader, location), world};
    uint64_t rank = counts[world];
    if (!key_map_get(ranks, process, &rank)) {
        if (!key_map_put(ranks, process, rank))
            return fail_memory();
        counts[world]++;
        reader->worlds.at[world].info = (tarc_world_info){counts[world], counts[world], false};
    }
    location->info.rank = (uint32_t)rank;
    return TARC_OK;
}

static const tarc_definition *smaller(const tarc_definition *group, const tarc_definition *other)
{
    return group->item_count <= other->item_count ? group : other;
}

static tarc_key member_key(const tarc_definition *group, const tarc_location_info *member)
{
    return (tarc_key){(uint64_t)member->world << 32 | member->rank, group->fields[0]};
}

static tarc_status note_members(tarc_reader *reader, const tarc_definition *group)
{
    tarc_key noted = {UINT64_MAX, group->fields[0]};
    if (key_map_find(&reader->side_members, noted))
        return TARC_OK;
    for (uint32_t rank = 0; rank < group->item_count; rank++) {
        const tarc_location_info *member = tarc_reader_group_member(reader, group, rank);
        if (member && !key_map_put(&reader->side_members, member_key(group, member), 0))
            return fail_memory();
    }
    return key_map_put(&reader->side_members, noted, 0) ? TARC_OK : fail_memory();
}

/* So that a message need not search a group to learn which side it comes from. */
static tarc_status note_sides(tarc_reader *reader)
{
    for (size_t i = 0; i < reader->definitions->entries.count; i++) {
        const tarc_definition *comm = &reader->definitions->entries.at[i].definition;
        if (comm->kind != TARC_DEFINITION_INTER_COMM)
            continue;
        const tarc_definition *group = tarc_reader_comm_group(reader, (tarc_id)comm->fields[0], 0);
        const tarc_definition *other = tarc_reader_comm_group(reader, (tarc_id)comm->fields[0], 1);
        if (group && other)
            TRY(note_members(reader, smaller(group, other)));
    }
    return TARC_OK;
}

tarc_status reader_find_ranks(tarc_reader *reader)
{
    bool by_groups = false;
    for (size_t i = 0; i < reader->definitions->entries.count; i++) {
        const tarc_definition *group = &reader->definitions->entries.at[i].definition;
        if (!lists_all_ranks(group))
            continue;
        reader->comm_locations[tarc_as_group(group).paradigm] = group;
        by_groups |= tarc_as_group(group).group_type == TARC_GROUP_TYPE_COMM_LOCATION_GROUPS;
    }
    if (by_groups)
        TRY(table_main_locations(reader->definitions, &reader->main_locations));
    key_map ranks = {0};
    uint32_t *counts = calloc(reader->worlds.count + 1, sizeof *counts);
    tarc_status status = counts ? TARC_OK : fail_memory();
    const tarc_definition *mpi = reader->comm_locations[TARC_PARADIGM_MPI];
    for (size_t i = 0; mpi && i < mpi->item_count && status == TARC_OK; i++)
        status = rank_location(
            reader, find_location(reader, location_of_rank(mpi, i, &reader->main_locations)),
            &ranks, counts);
    for (size_t i = 0; i < reader->locations.count && status == TARC_OK; i++)
        status = rank_location(reader, &reader->locations.at[i], &ranks, counts);
    key_map_free(&ranks);
    free(counts);
    return status == TARC_OK ? note_sides(reader) : status;
}

const tarc_definition *tarc_reader_comm_group(const tarc_reader *reader, tarc_id communicator,
                                              int side)
{
    const tarc_definition *comm = tarc_reader_find(reader, TARC_SPACE_COMM, communicator);
    if (!comm || (side != 0 && comm->kind != TARC_DEFINITION_INTER_COMM))
        return NULL;
    tarc_id group = side == 0 ? tarc_as_comm(comm).group : tarc_as_inter_comm(comm).group_b;
    return tarc_reader_find(reader, TARC_SPACE_GROUP, group);
}

static const tarc_location_info *listed_location(const tarc_reader *reader,
                                                 const tarc_definition *list, uint64_t index)
{
    return list && index < list->item_count
               ? tarc_reader_find_location(reader,
                                           location_of_rank(list, index, &reader->main_locations))
               : NULL;
}

const tarc_location_info *tarc_reader_group_member(const tarc_reader *reader,
                                                   const tarc_definition *group, uint32_t rank)
{
    if (!group || group->kind != TARC_DEFINITION_GROUP)
        return NULL;
    tarc_group_fields fields = tarc_as_group(group);
    const tarc_definition *everyone = reader->comm_locations[fields.paradigm];
    if (lists_all_ranks(group))
        return listed_location(reader, group, rank);
    if (fields.group_type != TARC_GROUP_TYPE_COMM_GROUP)
        return NULL;
    if (fields.group_flags & TARC_GROUP_FLAG_GLOBAL_MEMBERS)
        return listed_location(reader, everyone, rank);
    return rank < group->item_count ? listed_location(reader, everyone, group->items[rank]) : NULL;
}

const tarc_location_info *tarc_reader_peer(const tarc_reader *reader, tarc_id communicator,
                                           const tarc_location_info *from, uint32_t rank)
{
    const tarc_definition *group = tarc_reader_comm_group(reader, communicator, 0);
    const tarc_definition *other = tarc_reader_comm_group(reader, communicator, 1);
    if (group && other && from) {
        const tarc_definition *noted = smaller(group, other);
        bool inside = key_map_find(&reader->side_members, member_key(noted, from));
        group = inside == (noted == group) ? other : group;
    }
    if (group && group->fields[GROUP_TYPE_FIELD] == TARC_GROUP_TYPE_COMM_SELF)
        return rank == 0 ? from : NULL;
    return tarc_reader_group_member(reader, group, rank);
}
