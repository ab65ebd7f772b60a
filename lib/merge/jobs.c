/* Which inputs are ranks of one job. A world's key comes from its job's name and size, so two runs
 * of one command can share it. A rank that is taken starts another generation of that world. */
#include "merge/source.h"
#include "support/map.h"

#include <inttypes.h>

typedef struct {
    key_map owners;          /* by part: the input that has it */
    key_map free_generation; /* by world and rank */
    key_map jobs;            /* by world and generation: the first input that has it */
    key_map present;         /* the same: the number of its ranks */
} register_of_jobs;

static tarc_key within(tarc_key world, uint64_t number)
{
    return tarc_key_derive(world, &number, sizeof number);
}

static tarc_status enter_part(register_of_jobs *known, const source_list *list, size_t index,
                              const part_facts *part)
{
    const source *input = &list->at[index];
    tarc_key world = within(part->world, input->generation);
    uint64_t owner, present = 0;
    if (key_map_get(&known->owners, part->id, &owner) && owner != index)
        return refuse_double(&list->at[owner < index ? owner : index],
                             &list->at[owner < index ? index : owner]);
    key_map_get(&known->present, world, &present);
    bool entered = key_map_put(&known->owners, part->id, index) &&
                   key_map_put(&known->free_generation, within(part->world, part->rank),
                               input->generation + 1) &&
                   key_map_put(&known->jobs, world, input->job) &&
                   key_map_put(&known->present, world, present + 1);
    return entered ? TARC_OK : fail_memory();
}

static tarc_status enter_source(register_of_jobs *known, const source_list *list, size_t index)
{
    source *input = &list->at[index];
    const part_facts *parts = input->parts.at;
    for (size_t i = 0; i < input->parts.count; i++) {
        uint64_t generation = 0;
        key_map_get(&known->free_generation, within(parts[i].world, parts[i].rank), &generation);
        input->generation = generation > input->generation ? generation : input->generation;
    }
    uint64_t job = index;
    for (size_t i = 0; i < input->parts.count && job == index; i++)
        key_map_get(&known->jobs, within(parts[i].world, input->generation), &job);
    input->job = job;
    for (size_t i = 0; i < input->parts.count; i++)
        TRY(enter_part(known, list, index, &parts[i]));
    return TARC_OK;
}

static void report_absent_ranks(conversion *run, register_of_jobs *known, const source *input)
{
    for (size_t i = 0; i < input->parts.count; i++) {
        const part_facts *part = &input->parts.at[i];
        tarc_key world = within(part->world, input->generation);
        uint64_t present = 0;
        if (!key_map_get(&known->present, world, &present) || present >= part->size)
            continue;
        report(run, TARC_PROBLEM_NOTE,
               "the inputs hold %" PRIu64 " of the %" PRIu32 " ranks of the job of %s", present,
               part->size, input->name);
        key_map_put(&known->present, world, part->size);
    }
}

static int compare_openings(const void *left_pointer, const void *right_pointer)
{
    const source *left = *(source *const *)left_pointer, *right = *(source *const *)right_pointer;
    ORDER(left->opened, right->opened);
    ORDER(left, right);
    return 0;
}

/* In the order in which they were written, so that the ranks of the earlier run stay together. */
tarc_status sources_find_jobs(conversion *run, source_list *list)
{
    source **in_order = calloc(list->count, sizeof *in_order);
    NEED(in_order);
    for (size_t i = 0; i < list->count; i++)
        in_order[i] = &list->at[i];
    qsort(in_order, list->count, sizeof *in_order, compare_openings);
    register_of_jobs known = {0};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < list->count && status == TARC_OK; i++)
        status = enter_source(&known, list, (size_t)(in_order[i] - list->at));
    for (size_t i = 0; i < list->count && status == TARC_OK; i++)
        report_absent_ranks(run, &known, &list->at[i]);
    key_map_free(&known.owners);
    key_map_free(&known.free_generation);
    key_map_free(&known.jobs);
    key_map_free(&known.present);
    free(in_order);
    return status;
}
