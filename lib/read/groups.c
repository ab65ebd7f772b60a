/* Communicators' groups, across sources and worlds. */
#include "read/unifier.h"

#include <inttypes.h>
#include <tarc/records.h>

enum { GROUP_FIELDS = 5 };
enum { RANGE_WORLD, RANGE_FIRST, RANGE_COUNT, RANGE_STRIDE, RANGE_VALUES };

static tarc_key list_key(const unifier *work, const id_source *source, uint8_t paradigm)
{
    return (tarc_key){(uint64_t)(source - work->reader->sources.at), paradigm};
}

static tarc_status fail_too_many(void)
{
    return tarc_set_error(TARC_ERROR_LIMIT, 0, "a group of ranks has more than %u members",
                          TARC_MAX_DEFINITION_VALUES - GROUP_FIELDS);
}

/* A range of a few bytes can stand for millions of members, so their sum has a limit too. */
enum { MEMBERS_OF_ANY_ARCHIVE = 1 << 26, MEMBERS_PER_PROCESS = 1 << 16 };

/* Room for `count` more members, which start as "no location". */
static tarc_status extend(unifier *work, member_list *list, uint64_t count)
{
    if (count > TARC_MAX_DEFINITION_VALUES - GROUP_FIELDS - list->count)
        return fail_too_many();
    uint64_t most = MEMBERS_OF_ANY_ARCHIVE + MEMBERS_PER_PROCESS * work->reader->parts.count;
    if ((work->members_listed += count) > most)
        return tarc_set_error(TARC_ERROR_LIMIT, 0,
                              "the groups of ranks have more than %" PRIu64 " members in all",
                              most);
    if (!ARRAY_RESERVE(*list, list->count + count + 1))
        return fail_memory();
    while (count-- > 0)
        list->at[list->count++] = TARC_NO_LOCATION;
    return TARC_OK;
}

static tarc_status list_declared(unifier *work, const id_source *source,
                                 const tarc_definition *group)
{
    uint8_t paradigm = tarc_as_group(group).paradigm;
    member_list *list = &work->lists[paradigm];
    uint64_t start = list->count;
    TRY(extend(work, list, group->item_count));
    id_map by_group = {0};
    tarc_status status = tarc_as_group(group).group_type == TARC_GROUP_TYPE_COMM_LOCATION_GROUPS
                             ? table_main_locations(source->table, &by_group)
                             : TARC_OK;
    for (size_t i = 0; i < group->item_count; i++)
        id_map_get(&source->unified.spaces[TARC_SPACE_LOCATION],
                   location_of_rank(group, i, &by_group), &list->at[start + i]);
    id_map_free(&by_group);
    TRY(status);
    return key_map_put(&work->list_ranges, list_key(work, source, paradigm),
                       start << 32 | group->item_count)
               ? TARC_OK
               : fail_memory();
}

static tarc_key thread_key(const id_source *source, const tarc_definition *team, size_t member)
{
    uint64_t location = TARC_NO_LOCATION;
    id_map_get(&source->unified.spaces[TARC_SPACE_LOCATION], team->items[member], &location);
    return (tarc_key){location, tarc_as_group(team).paradigm};
}

/* Where ids are not the caller's, such a group is a team of one process's threads. */
static tarc_status list_team(unifier *work, const id_source *source, const tarc_definition *team)
{
    member_list *list = &work->lists[tarc_as_group(team).paradigm];
    for (size_t i = 0; i < team->item_count; i++) {
        tarc_key thread = thread_key(source, team, i);
        if (key_map_find(&work->thread_places, thread))
            continue;
        TRY(extend(work, list, 1));
        list->at[list->count - 1] = thread.low;
        if (!key_map_put(&work->thread_places, thread, list->count - 1))
            return fail_memory();
    }
    return TARC_OK;
}

static tarc_status add_team(unifier *work, const id_source *source, const tarc_definition *team)
{
    TRY(extend(work, &work->members, team->item_count));
    for (size_t i = 0; i < team->item_count; i++)
        key_map_get(&work->thread_places, thread_key(source, team, i), &work->members.at[i]);
    return TARC_OK;
}

static bool is_team(const id_source *source, const tarc_definition *definition)
{
    return !source->declarer && definition->kind == TARC_DEFINITION_GROUP &&
           definition->fields[GROUP_TYPE_FIELD] == TARC_GROUP_TYPE_COMM_LOCATIONS;
}

/* A rank is its first stream. Streams are still listed in the order of the parts. */
static tarc_status list_worlds(unifier *work)
{
    const tarc_reader *reader = work->reader;
    member_list *list = &work->lists[TARC_PARADIGM_MPI];
    for (size_t i = 0; i < reader->worlds.count; i++) {
        const world_state *world = &reader->worlds.at[i];
        if (reader->parts.at[world->first_part].entry->statement.flags & PART_CALLER_IDS)
            continue;
        if (!id_map_put(&work->world_starts, i, list->count))
            return fail_memory();
        TRY(extend(work, list, world->info.size));
    }
    for (size_t i = reader->locations.count; i-- > 0;) {
        const part_state *part = reader->locations.at[i].part;
        uint64_t start;
        if (id_map_get(&work->world_starts, part->world, &start))
            list->at[start + part->entry->statement.rank] = reader->locations.at[i].info.id;
    }
    return TARC_OK;
}

static tarc_status list_source(unifier *work, const id_source *source)
{
    bool has_ranks = false;
    for (size_t i = 0; i < source->table->entries.count; i++) {
        const tarc_definition *definition = &source->table->entries.at[i].definition;
        has_ranks |= definition->kind == TARC_DEFINITION_RANK_GROUP;
        if (lists_all_ranks(definition))
            TRY((is_team(source, definition) ? list_team : list_declared)(work, source,
                                                                          definition));
    }
    return has_ranks && !source->declarer ? list_worlds(work) : TARC_OK;
}

tarc_status groups_define_lists(unifier *work)
{
    tarc_reader *reader = work->reader;
    for (size_t i = 0; i < reader->sources.count; i++)
        TRY(list_source(work, &reader->sources.at[i]));
    for (uint64_t paradigm = 0, name, id; paradigm < PARADIGM_LIMIT; paradigm++) {
        const member_list *list = &work->lists[paradigm];
        if (list->count == 0)
            continue;
        tarc_definition text = {TARC_DEFINITION_STRING, 0, &(uint64_t){0}, NULL, ""};
        TRY(table_intern(&reader->unified, &text, (tarc_key){0}, &name));
        const uint64_t fields[GROUP_FIELDS] = {0, name, TARC_GROUP_TYPE_COMM_LOCATIONS, paradigm,
                                               0};
        tarc_definition group = {TARC_DEFINITION_GROUP, (uint32_t)list->count, fields, list->at,
                                 NULL};
        TRY(table_intern(&reader->unified, &group, (tarc_key){0}, &id));
    }
    return TARC_OK;
}

/* A rank that has no place in the list, as its whole world is absent, gets one past the end. */
static tarc_status add_range(unifier *work, const id_source *source, const uint64_t *range)
{
    const tarc_reader *reader = work->reader;
    const table_entry *named = table_find(source->table, TARC_SPACE_WORLD, range[RANGE_WORLD]);
    uint64_t world = 0, start = 0, first = work->members.count;
    bool known = named && key_map_get(&reader->world_by_key, named->key, &world) &&
                 id_map_get(&work->world_starts, world, &start);
    TRY(extend(work, &work->members, range[RANGE_COUNT]));
    for (uint64_t i = 0; i < range[RANGE_COUNT]; i++) {
        uint64_t rank = range[RANGE_FIRST] + i * range[RANGE_STRIDE];
        bool listed = known && rank < reader->worlds.at[world].info.size;
        work->members.at[first + i] = listed ? start + rank : work->lists[TARC_PARADIGM_MPI].count;
    }
    return TARC_OK;
}

/* A group that stands for all of its source's list has to name those members now. */
static tarc_status move_members(unifier *work, const id_source *source,
                                const tarc_definition *group)
{
    tarc_group_fields fields = tarc_as_group(group);
    uint64_t range = 0;
    key_map_get(&work->list_ranges, list_key(work, source, fields.paradigm), &range);
    uint64_t start = range >> 32, length = (uint32_t)range;
    bool whole = lists_all_ranks(group) || fields.group_flags & TARC_GROUP_FLAG_GLOBAL_MEMBERS;
    TRY(extend(work, &work->members, whole ? length : group->item_count));
    for (size_t i = 0; i < work->members.count; i++) {
        uint64_t member = whole ? i : group->items[i];
        work->members.at[i] = member < length ? start + member : work->lists[fields.paradigm].count;
    }
    return TARC_OK;
}

tarc_status groups_rewrite(unifier *work, const id_source *source, const tarc_definition *original)
{
    bool of_ranks = original->kind == TARC_DEFINITION_RANK_GROUP;
    if (!of_ranks && original->fields[GROUP_TYPE_FIELD] != TARC_GROUP_TYPE_COMM_GROUP &&
        !lists_all_ranks(original))
        return TARC_OK;
    work->members.count = 0;
    for (size_t i = 0; of_ranks && i < original->item_count; i++)
        TRY(add_range(work, source, original->items + i * RANGE_VALUES));
    if (!of_ranks)
        TRY((is_team(source, original) ? add_team : move_members)(work, source, original));
    if (!ARRAY_RESERVE(work->scratch.values, (size_t)GROUP_FIELDS))
        return fail_memory();
    uint64_t *fields = work->scratch.values.at;
    fields[GROUP_TYPE_FIELD] = TARC_GROUP_TYPE_COMM_GROUP;
    fields[GROUP_PARADIGM_FIELD] = of_ranks ? TARC_PARADIGM_MPI : fields[GROUP_PARADIGM_FIELD];
    fields[GROUP_FLAGS_FIELD] = TARC_GROUP_FLAG_NONE;
    work->scratch.definition = (tarc_definition){
        TARC_DEFINITION_GROUP, (uint32_t)work->members.count, fields, work->members.at, NULL};
    return TARC_OK;
}
