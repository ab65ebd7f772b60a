#include "merge/combine.h"

#include "merge/selection.h"
#include "rewrite/workers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tarc/analysis.h>

typedef struct {
    conversion *run;
    const source_list *list;
    const tarc_merge_options *how;
    copy_target *target;
} combination;

typedef struct {
    conversion *run;
    tarc_reader *reader;
    selection chosen;
    tarc_cut *cut;
    archive_copy *copy;
} transfer;

static tarc_status advance(void *context, uint64_t events)
{
    return report_progress(((transfer *)context)->run, events);
}

static bool keeps_region(void *context, tarc_id region)
{
    return selection_keeps_region(&((transfer *)context)->chosen, region);
}

static const tarc_edit *edit_of(void *context, size_t location, size_t index)
{
    return tarc_cut_edit(((transfer *)context)->cut, location, index);
}

static bool goes_on(void *context, const char *activity, uint64_t done, uint64_t total)
{
    (void)activity, (void)done, (void)total;
    return advance(context, 0) == TARC_OK;
}

static tarc_status plan_cut(transfer *work, bool by_region)
{
    tarc_analysis *analysis;
    TRY(tarc_analysis_open(
        work->reader, &(tarc_analysis_options){.progress = goes_on, .context = work}, &analysis));
    tarc_cut_options window = {work->chosen.from, work->chosen.to, by_region ? keeps_region : NULL,
                               work};
    tarc_status status = tarc_cut_plan(analysis, &window, &work->cut);
    tarc_analysis_close(analysis);
    TRY(status);
    uint64_t orphans = 0;
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(work->reader, i)); i++)
        if (selection_keeps_location(&work->chosen, location))
            orphans += tarc_cut_orphans(work->cut, i);
    report_count(work->run, TARC_PROBLEM_NOTE,
                 "ends of messages and collectives left out, as their other side is before the cut",
                 orphans);
    return TARC_OK;
}

static tarc_status copy_some_locations(void *context, task_queue *queue)
{
    transfer *work = context;
    for (size_t i; next_task(queue, &i);) {
        const tarc_location_info *location = tarc_reader_location(work->reader, i);
        TRY(selection_keeps_location(&work->chosen, location)
                ? tarc_private_copy_location(work->copy, i)
                : report_progress(work->run, location->events));
    }
    return TARC_OK;
}

static tarc_status finish(const transfer *work)
{
    const tarc_problem *problem;
    bool whole = true;
    uint64_t lost = 0;
    TRY(tarc_reader_check(work->reader));
    for (size_t i = 0; (problem = tarc_reader_problem(work->reader, i)); i++) {
        whole &= problem->kind == TARC_PROBLEM_NOTE;
        lost += problem->lost_events;
    }
    char text[160];
    (void)snprintf(text, sizeof text,
                   "archive %s, unfinished or damaged; events known to be lost: %" PRIu64,
                   tarc_reader_summary(work->reader)->uuid, lost);
    return tarc_private_copy_finish(work->copy,
                                    whole ? NULL : &(tarc_property){TARC_PROPERTY_SALVAGED, text});
}

static tarc_status copy_source(const combination *all, const source *input, transfer *work)
{
    const tarc_merge_options *how = all->how;
    TRY(all->list->count > 1 ? tarc_private_open_to_copy(input->archive, &work->reader)
                             : tarc_reader_open(input->archive, &work->reader));
    TRY(selection_make(&work->chosen, how, work->reader));
    if (how->from > 0 || how->has_to ||
        (all->run->settles_tails && tarc_reader_summary(work->reader)->beginning_dropped))
        TRY(plan_cut(work, filters_regions(how)));
    copy_plan plan = {.shift = input->shift,
                      .shift_resolution = all->list->ticks_per_second,
                      .generation = input->generation,
                      .voids_guarantees = all->list->count > 1 || has_filters(how),
                      .from = work->chosen.from,
                      .to = work->chosen.to,
                      .keeps_region = filters_regions(how) ? keeps_region : NULL,
                      .edit = work->cut ? edit_of : NULL,
                      .effort = how->effort,
                      .recompress = how->recompress,
                      .decode = how->check,
                      .advance = advance,
                      .context = work};
    TRY(tarc_private_copy_open(all->target, work->reader, &plan, &work->copy));
    TRY(run_workers(all->run, tarc_reader_summary(work->reader)->locations, copy_some_locations,
                    work));
    TRY(finish(work));
    report_problems_of(all->run, work->reader, all->list->count > 1 ? input->name : NULL);
    return TARC_OK;
}

static tarc_status copy_some_sources(void *context, task_queue *queue)
{
    const combination *all = context;
    for (size_t i; next_task(queue, &i);) {
        transfer work = {.run = all->run};
        tarc_status status = copy_source(all, &all->list->at[i], &work);
        tarc_private_copy_free(work.copy);
        selection_free(&work.chosen);
        tarc_cut_free(work.cut);
        tarc_reader_close(work.reader);
        TRY(status);
    }
    return TARC_OK;
}

tarc_status combine(conversion *run, const source_list *list, const tarc_merge_options *how,
                    const char *path)
{
    const char *creator = list->at->summary.creator, *job = list->at->summary.job;
    uint64_t events = 0;
    for (const source *input = list->at; input < list->at + list->count; input++) {
        creator = strcmp(creator, input->summary.creator) == 0 ? creator : "tarc merge";
        job = strcmp(job, input->summary.job) == 0 ? job : "";
        events += input->summary.events;
        for (size_t i = 0; i < input->parts.count; i++)
            run->result.lossless &= !input->parts.at[i].stage_missing;
    }
    begin_activity(run, list->count > 1 ? "merging" : "copying", events);
    combination all = {run, list, how, NULL};
    tarc_status status = tarc_private_target_open(path, creator, job, &all.target);
    if (status == TARC_OK)
        status = run_workers(run, list->count, copy_some_sources, &all);
    if (status == TARC_OK)
        status = tarc_private_target_seal(all.target);
    tarc_private_target_free(all.target);
    return status;
}
