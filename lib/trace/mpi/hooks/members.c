#include "members.h"

/* A group whose processes are known: this world, then one for each spawn. */
typedef struct known_group {
    MPI_Group group;
    range_list ranges;
} known_group;

typedef struct process {
    const tarc_key *world; /* NULL while it is unknown */
    int64_t rank;
} process;

static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(known_group) known_groups;
static key_map world_ids;

static void forget(known_group *known)
{
    PMPI_Group_free(&known->group);
    free(known->ranges.at);
}

void members_learn(MPI_Group group, range_list list)
{
    known_group known = {group, list};
    lock(&known_lock);
    if (!ARRAY_PUSH(known_groups, known))
        forget(&known);
    unlock(&known_lock);
}

void members_begin(void)
{
    const tarc_archive_info *about = tarc_about(tracer.archive);
    MPI_Group group;
    PMPI_Comm_group(MPI_COMM_WORLD, &group);
    range_list world = {0};
    (void)ARRAY_PUSH(world, (rank_range){about->world, 0, about->size, 1});
    members_learn(group, world);
}

void members_end(void)
{
    while (known_groups.count > 0)
        forget(&known_groups.at[--known_groups.count]);
    key_map_free(&world_ids);
}

static bool is_unknown(tarc_key world)
{
    return same_key(world, (tarc_key){0});
}

static process process_in(const known_group *known, int64_t rank)
{
    for (size_t index = 0; index < known->ranges.count; index++) {
        const rank_range *range = &known->ranges.at[index];
        if (rank < range->count)
            return is_unknown(range->world)
                       ? (process){0}
                       : (process){&range->world, range->first + rank * range->stride};
        rank -= range->count;
    }
    return (process){0};
}

/* `scratch` has room for twice `size` numbers. */
static void identify(MPI_Group group, int size, process *processes, int *scratch)
{
    int *open = scratch, *translated = scratch + size, open_count = size;
    for (int rank = 0; rank < size; rank++)
        open[rank] = rank;
    lock(&known_lock);
    for (size_t turn = 0; turn < known_groups.count && open_count > 0; turn++) {
        /* This world is the likeliest, and then the latest spawn. */
        const known_group *known = &known_groups.at[turn ? known_groups.count - turn : 0];
        if (PMPI_Group_translate_ranks(group, open_count, open, known->group, translated) !=
            MPI_SUCCESS)
            break;
        int asked = open_count;
        open_count = 0;
        for (int index = 0; index < asked; index++) {
            if (translated[index] >= 0)
                processes[open[index]] = process_in(known, translated[index]);
            if (!processes[open[index]].world)
                open[open_count++] = open[index];
        }
    }
    unlock(&known_lock);
}

static bool extends(rank_range *range, tarc_key world, int64_t rank)
{
    if (!same_key(range->world, world))
        return false;
    if (range->count == 1)
        range->stride = rank - range->first;
    if (rank != range->first + range->count * range->stride)
        return false;
    range->count++;
    return true;
}

static bool append(range_list *list, tarc_key world, int64_t rank)
{
    return (list->count > 0 && extends(&list->at[list->count - 1], world, rank)) ||
           ARRAY_PUSH(*list, (rank_range){world, rank, 1, 1});
}

range_list ranges_of(MPI_Group group)
{
    range_list list = {0};
    int size = 0;
    PMPI_Group_size(group, &size);
    if (size <= 0)
        return list;
    process *processes = calloc((size_t)size, sizeof *processes);
    int *scratch = calloc((size_t)size, 2 * sizeof *scratch);
    bool fine = processes && scratch;
    if (fine)
        identify(group, size, processes, scratch);
    for (int rank = 0; fine && rank < size; rank++) {
        const process *member = &processes[rank];
        fine = member->world ? append(&list, *member->world, member->rank)
                             : append(&list, (tarc_key){0}, rank);
    }
    free(processes);
    free(scratch);
    list.count = fine ? list.count : 0;
    return list;
}

static tarc_id world_id(tarc_key world)
{
    if (is_unknown(world))
        return TARC_NO_ID;
    lock(&known_lock);
    uint64_t id;
    if (!key_map_get(&world_ids, world, &id))
        key_map_put(&world_ids, world, id = tarc_define_world(tracer.archive, &world));
    unlock(&known_lock);
    return (tarc_id)id;
}

members define_members(MPI_Group group)
{
    range_list list = ranges_of(group);
    members defined = {.key = tarc_key_derive((tarc_key){0}, list.at, list.count * sizeof *list.at),
                       .group = TARC_NO_ID};
    uint64_t(*items)[4] = calloc(list.count + 1, sizeof *items);
    for (size_t index = 0; items && index < list.count; index++) {
        const rank_range *range = &list.at[index];
        items[index][0] = world_id(range->world);
        items[index][1] = (uint64_t)range->first;
        items[index][2] = (uint64_t)range->count;
        items[index][3] = (uint64_t)range->stride;
    }
    if (items)
        defined.group = tarc_define_rank_group(tracer.archive, tarc_string(tracer.archive, ""),
                                               items[0], (uint32_t)list.count);
    free(items);
    free(list.at);
    return defined;
}
