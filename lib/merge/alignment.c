/* How far each input's times move. All lengths here are in ticks of the finest clock. */
#include "merge/source.h"
#include "support/map.h"
#include "support/units.h"

#define MOST_TICKS_PER_SECOND (UINT64_C(1) << 60)
#define NO_START ((__int128)1 << 126)

typedef struct {
    __int128 start;
    bool lacks_date;
} job;

static __int128 in_ticks(const source_list *list, __int128 time, uint64_t ticks_per_second)
{
    return time * list->ticks_per_second / ticks_per_second;
}

static __int128 first_time(const source_list *list, const source *input)
{
    return in_ticks(list, input->summary.first_time, input->summary.ticks_per_second);
}

static bool has_events(const source *input)
{
    return input->summary.events > 0;
}

static const part_facts *dated_part(const source *input)
{
    for (size_t i = 0; i < input->parts.count; i++)
        if (is_date(input->parts.at[i].date))
            return &input->parts.at[i];
    return NULL;
}

/* Each process on a host measured for itself when their common clock began. One measurement must
 * serve them all, or a message could seem to arrive before it left. A difference of a second is no
 * such error: the host has slept, or its date was set. */
static tarc_status shift_to_wall_time(const source_list *list, source *input, key_map *epochs)
{
    const part_facts *part = dated_part(input);
    uint64_t shared = part->date;
    tarc_key domain = {part->domain, 0};
    if (part->domain != 0)
        key_map_get(epochs, domain, &shared);
    if ((shared > part->date ? shared - part->date : part->date - shared) > NANOSECONDS_PER_SECOND)
        shared = part->date;
    input->shift = in_ticks(list, shared, NANOSECONDS_PER_SECOND) -
                   in_ticks(list, part->dated_time, part->ticks_per_second);
    return key_map_put(epochs, domain, shared) ? TARC_OK : fail_memory();
}

/* Ranks of one job share their caller's clock, so they need no date among themselves. */
static tarc_status require_dates(const source_list *list)
{
    const source *first = NULL, *undated = NULL;
    bool several_jobs = false;
    for (const source *input = list->at; input < list->at + list->count; input++) {
        if (!has_events(input))
            continue;
        first = first ? first : input;
        several_jobs |= input->job != first->job;
        if (!undated && !dated_part(input))
            undated = input;
    }
    return undated && several_jobs ? refuse_undated(undated) : TARC_OK;
}

static tarc_status shift_by_dates(source_list *list, job *jobs)
{
    source *end = list->at + list->count;
    for (source *input = list->at; input < end; input++)
        jobs[input->job].lacks_date |= has_events(input) && !dated_part(input);
    key_map epochs = {0};
    tarc_status status = TARC_OK;
    for (source *input = list->at; input < end && status == TARC_OK; input++)
        if (!jobs[input->job].lacks_date && dated_part(input))
            status = shift_to_wall_time(list, input, &epochs);
    key_map_free(&epochs);
    return status;
}

static void shift_to_common_start(source_list *list, job *jobs)
{
    source *end = list->at + list->count;
    for (size_t i = 0; i < list->count; i++)
        jobs[i].start = NO_START;
    for (source *input = list->at; input < end; input++) {
        __int128 start = input->shift + first_time(list, input);
        if (has_events(input) && start < jobs[input->job].start)
            jobs[input->job].start = start;
    }
    for (source *input = list->at; input < end; input++)
        input->shift -= jobs[input->job].start;
}

static void shift_all(source_list *list, __int128 ticks)
{
    for (size_t i = 0; i < list->count; i++)
        list->at[i].shift += ticks;
}

static const source *earliest(const source_list *list)
{
    const source *found = NULL;
    for (const source *input = list->at; input < list->at + list->count; input++)
        if (has_events(input) && (!found || input->shift + first_time(list, input) <
                                                found->shift + first_time(list, found)))
            found = input;
    return found;
}

/* An input with a time that 64 bits would not hold, or NULL. A shift is rounded up by a tick. */
static const source *out_of_range(const source_list *list)
{
    for (const source *input = list->at; input < list->at + list->count; input++) {
        __int128 last = (__int128)input->summary.last_time + (input->shift != 0);
        if (has_events(input) &&
            (input->shift + first_time(list, input) < 0 ||
             input->shift + in_ticks(list, last, input->summary.ticks_per_second) > UINT64_MAX))
            return input;
    }
    return NULL;
}

/* The earliest input keeps its times, or if that leaves no room, starts at zero. */
static tarc_status settle(source_list *list, const int64_t *offsets)
{
    shift_all(list, -earliest(list)->shift);
    for (size_t i = 0; offsets && i < list->count; i++)
        list->at[i].shift += in_ticks(list, offsets[i], NANOSECONDS_PER_SECOND);
    if (out_of_range(list))
        shift_all(list, -earliest(list)->shift - first_time(list, earliest(list)));
    for (source *input = list->at; input < list->at + list->count; input++)
        if (!has_events(input) && (input->shift > UINT64_MAX || -input->shift > UINT64_MAX))
            input->shift = 0;
    const source *too_late = out_of_range(list);
    if (!too_late)
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_LIMIT, 0,
                          "the times of %s do not fit 64 bits once they are aligned: choose "
                          "another alignment, or first cut off its wild times",
                          too_late->name);
}

tarc_status sources_align(const conversion *run, source_list *list)
{
    tarc_alignment align = run->options.align;
    for (const source *input = list->at; input < list->at + list->count; input++)
        if (input->parts.count > 0 && input->summary.ticks_per_second > list->ticks_per_second)
            list->ticks_per_second = input->summary.ticks_per_second;
    if (list->ticks_per_second > MOST_TICKS_PER_SECOND)
        return tarc_set_error(TARC_ERROR_LIMIT, 0, "an input has more than 2^60 ticks a second");
    if (!earliest(list))
        return TARC_OK;
    if (align == TARC_ALIGN_WALL)
        TRY(require_dates(list));
    job *jobs = calloc(list->count, sizeof *jobs);
    NEED(jobs);
    tarc_status status = align == TARC_ALIGN_NONE ? TARC_OK : shift_by_dates(list, jobs);
    if (align == TARC_ALIGN_START)
        shift_to_common_start(list, jobs);
    free(jobs);
    return status == TARC_OK ? settle(list, run->options.offsets) : status;
}
