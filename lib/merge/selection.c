#include "merge/selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#define NANOSECONDS_PER_SECOND 1000000000

bool filters_regions(const tarc_merge_options *options)
{
    return options->region_count > 0 || options->excluded_region_count > 0;
}

bool has_filters(const tarc_merge_options *options)
{
    return options->from > 0 || options->has_to || options->location_count > 0 ||
           options->rank_count > 0 || filters_regions(options);
}

static bool allows(const tarc_range *ranges, size_t count, uint64_t number)
{
    for (size_t i = 0; i < count; i++)
        if (ranges[i].first <= number && number <= ranges[i].last)
            return true;
    return count == 0;
}

bool selection_keeps_location(const selection *chosen, const tarc_location_info *location)
{
    const tarc_merge_options *options = chosen->options;
    return allows(options->locations, options->location_count, location->id) &&
           allows(options->ranks, options->rank_count, location->rank);
}

bool selection_keeps_region(const selection *chosen, tarc_id region)
{
    uint64_t kept = chosen->options->region_count == 0;
    id_map_get(&chosen->keeps_region, region, &kept);
    return kept;
}

static tarc_status require_location(const tarc_reader *reader, const tarc_range *range,
                                    bool by_rank)
{
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        if (allows(range, 1, by_rank ? location->rank : location->id))
            return TARC_OK;
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no %s %" PRIu64,
                          by_rank ? "rank" : "location", range->first);
}

/* A name such as "operator[]" also stands for itself. */
static bool matches(const char *pattern, const char *name)
{
    return name && (strcasecmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0);
}

static tarc_status mark_regions(selection *chosen, const tarc_reader *reader, const char *pattern,
                                bool kept)
{
    bool any = false;
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++) {
        if (definition->kind != TARC_DEFINITION_REGION ||
            !matches(pattern, tarc_reader_name(reader, TARC_SPACE_REGION, definition->fields[0])))
            continue;
        any = true;
        if (!id_map_put(&chosen->keeps_region, definition->fields[0], kept))
            return fail_memory();
    }
    return any ? TARC_OK
               : tarc_set_error(TARC_ERROR_ARGUMENT, 0, "no region matches '%s'", pattern);
}

/* Times are shown cut to whole nanoseconds; this is the first that is shown as `nanoseconds`. */
static unsigned __int128 first_tick(const tarc_summary *summary, unsigned __int128 nanoseconds)
{
    return summary->first_time +
           (nanoseconds * summary->ticks_per_second + NANOSECONDS_PER_SECOND - 1) /
               NANOSECONDS_PER_SECOND;
}

static tarc_status choose_times(selection *chosen, const tarc_summary *summary)
{
    const tarc_merge_options *options = chosen->options;
    unsigned __int128 from = first_tick(summary, options->from);
    unsigned __int128 to = first_tick(summary, (unsigned __int128)options->to + 1) - 1;
    if (from > summary->last_time)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "the time range begins after the last event, which is at %.9g s",
                              (double)(summary->last_time - summary->first_time) /
                                  (double)summary->ticks_per_second);
    chosen->from = (uint64_t)from;
    chosen->to = options->has_to && to < UINT64_MAX ? (uint64_t)to : UINT64_MAX;
    return TARC_OK;
}

tarc_status selection_make(selection *chosen, const tarc_merge_options *options,
                           const tarc_reader *reader)
{
    *chosen = (selection){.options = options};
    for (size_t i = 0; i < options->location_count; i++)
        TRY(require_location(reader, &options->locations[i], false));
    for (size_t i = 0; i < options->rank_count; i++)
        TRY(require_location(reader, &options->ranks[i], true));
    for (size_t i = 0; i < options->region_count; i++)
        TRY(mark_regions(chosen, reader, options->regions[i], true));
    for (size_t i = 0; i < options->excluded_region_count; i++)
        TRY(mark_regions(chosen, reader, options->excluded_regions[i], false));
    return choose_times(chosen, tarc_reader_summary(reader));
}

void selection_free(selection *chosen)
{
    id_map_free(&chosen->keeps_region);
}
