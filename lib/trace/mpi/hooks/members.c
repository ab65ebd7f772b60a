#include "members.h"
#include "names.h"

#include <string.h>

/* A group whose processes are known: this world, then one for each spawn. */
typedef struct known_group {
    MPI_Group group;
    range_list ranges;
    int64_t *ends; /* for each range, the rank in the group that follows it */
} known_group;

typedef struct process {
    const tarc_key *world; /* NULL while it is unknown */
    int64_t rank;
} process;

static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(known_group) known_groups;
static key_map world_ids;
static key_map worlds_by_job; /* Open MPI's jobs; the keys are in the ranges of known groups */
static bool names_are_wrong;

static void forget(known_group *known)
{
    PMPI_Group_free(&known->group);
    free(known->ranges.at);
    free(known->ends);
}

static bool is_unknown(tarc_key world)
{
    return same_key(world, (tarc_key){0});
}

static process process_in(const known_group *known, int64_t rank)
{
    size_t low = 0, high = known->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (known->ends[middle] <= rank)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == known->ranges.count || is_unknown(known->ranges.at[low].world))
        return (process){0};
    const rank_range *range = &known->ranges.at[low];
    int64_t step = rank - (known->ends[low] - range->count);
    return (process){&range->world, range->first + step * range->stride};
}

/* Names are believed only while they agree with all that is known without them. */
static bool learn_jobs(const known_group *known)
{
    int size = 0;
    PMPI_Group_size(known->group, &size);
    for (int rank = 0; rank < size; rank++) {
        process member = process_in(known, rank);
        if (!member.world)
            continue;
        process_name name = name_of(known->group, rank);
        map_entry *job = key_map_insert(&worlds_by_job, KEY_OF(name.job));
        if (job && !job->pointer)
            job->pointer = (void *)member.world;
        if (!job || !same_key(*(const tarc_key *)job->pointer, *member.world) ||
            name.rank != member.rank)
            return false;
    }
    return true;
}

void members_learn(MPI_Group group, range_list list)
{
    known_group known = {group, list, calloc(list.count + 1, sizeof *known.ends)};
    for (size_t index = 0; known.ends && index < list.count; index++)
        known.ends[index] = (index ? known.ends[index - 1] : 0) + list.at[index].count;
    lock(&known_lock);
    if (!known.ends || !ARRAY_PUSH(known_groups, known))
        forget(&known);
    else if (!names_are_wrong)
        names_are_wrong = !has_names(group) || !learn_jobs(&known);
    unlock(&known_lock);
}

void members_begin(MPI_Group group)
{
    const tarc_archive_info *about = tarc_about(tracer.archive);
    range_list world = {0};
    (void)ARRAY_PUSH(world, (rank_range){about->world, 0, about->size, 1});
    members_learn(group, world);
}

void members_end(void)
{
    lock(&known_lock);
    while (known_groups.count > 0)
        forget(&known_groups.at[--known_groups.count]);
    key_map_free(&world_ids);
    key_map_free(&worlds_by_job);
    unlock(&known_lock);
}

static void identify_by_name(MPI_Group group, int size, process *processes)
{
    for (int rank = 0; rank < size; rank++) {
        process_name name = name_of(group, rank);
        const map_entry *job = key_map_find(&worlds_by_job, KEY_OF(name.job));
        if (job)
            processes[rank] = (process){job->pointer, name.rank};
    }
}

/* `scratch` has room for twice `size` numbers. */
static void translate(MPI_Group group, int size, process *processes, int *scratch)
{
    int *open = scratch, *translated = scratch + size, open_count = size;
    for (int rank = 0; rank < size; rank++)
        open[rank] = rank;
    for (size_t turn = 0; turn < known_groups.count && open_count > 0; turn++) {
        /* This world is the likeliest, and then the latest spawn. */
        const known_group *known = &known_groups.at[turn ? known_groups.count - turn : 0];
        if (group == known->group)
            memcpy(translated, open, (size_t)open_count * sizeof *open);
        else if (PMPI_Group_translate_ranks(group, open_count, open, known->group, translated) !=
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
}

static void identify(MPI_Group group, int size, process *processes, int *scratch)
{
    lock(&known_lock);
    if (!names_are_wrong && has_names(group))
        identify_by_name(group, size, processes);
    else
        translate(group, size, processes, scratch);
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

static tarc_id define_ranges(const rank_range *ranges, size_t count)
{
    uint64_t(*items)[4] = calloc(count + 1, sizeof *items);
    if (!items)
        return TARC_NO_ID;
    for (size_t index = 0; index < count; index++) {
        items[index][0] = world_id(ranges[index].world);
        items[index][1] = (uint64_t)ranges[index].first;
        items[index][2] = (uint64_t)ranges[index].count;
        items[index][3] = (uint64_t)ranges[index].stride;
    }
    tarc_id group = tarc_define_rank_group(tracer.archive, tarc_string(tracer.archive, ""),
                                           items[0], (uint32_t)count);
    free(items);
    return group;
}

bool is_among_first(range_list list)
{
    const tarc_archive_info *about = tarc_about(tracer.archive);
    int64_t lower = 0;
    for (size_t index = 0; index < list.count; index++) {
        const rank_range *range = &list.at[index];
        for (int64_t step = 0; same_key(range->world, about->world) && step < range->count; step++)
            lower += range->first + step * range->stride < about->rank;
    }
    return lower < FIRST_MEMBERS;
}

members define_members(range_list list, bool in_full)
{
    members defined = {.key =
                           tarc_key_derive((tarc_key){0}, list.at, list.count * sizeof *list.at)};
    rank_range unknown = {.stride = 1};
    for (size_t index = 0; index < list.count; index++)
        unknown.count += list.at[index].count;
    defined.group = in_full || list.count <= LONG_LIST ? define_ranges(list.at, list.count)
                                                       : define_ranges(&unknown, 1);
    free(list.at);
    return defined;
}
