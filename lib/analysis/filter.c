#include "support/array.h"
#include "support/ranges.h"
#include "support/status.h"
#include "support/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <tarc/analysis/filter.h>

#define SEPARATORS ", \t\n"

static bool take_number(const char **text, uint64_t *number)
{
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoumax(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool take_range(const char **text, tarc_range *taken)
{
    if (!take_number(text, &taken->first))
        return false;
    taken->last = taken->first;
    const char *next = *text + strspn(*text, " ");
    size_t dash = *next == '-' ? 1 : strncmp(next, "..", 2) == 0 ? 2 : 0;
    if (dash == 0)
        return true;
    *text = next + dash;
    return take_number(text, &taken->last);
}

static tarc_status add_list(tarc_ranges *set, const char *text)
{
    const char *next = text + strspn(text, SEPARATORS);
    do {
        tarc_range taken;
        if (!take_range(&next, &taken))
            return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                                  "'%s' is not a list of numbers, such as 0,2,8-15", text);
        if (taken.first > taken.last)
            return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "%" PRIu64 "-%" PRIu64 " runs backwards",
                                  taken.first, taken.last);
        NEED(ARRAY_PUSH(*set, taken));
        next += strspn(next, SEPARATORS);
    } while (*next);
    return TARC_OK;
}

static tarc_status set_bound(tarc_time_bound *bound, const char *text)
{
    text += strspn(text, " ");
    *bound = (tarc_time_bound){.is_given = true, .before_end = *text == '-'};
    return parse_duration(text + bound->before_end, &bound->nanoseconds);
}

tarc_status tarc_filter_add(tarc_filter *filter, const char *name, const char *text)
{
    if (strcmp(name, "from") == 0 || strcmp(name, "to") == 0)
        return set_bound(*name == 'f' ? &filter->from : &filter->to, text);
    tarc_ranges *set = strcmp(name, "location") == 0 ? &filter->locations
                       : strcmp(name, "rank") == 0   ? &filter->ranks
                       : strcmp(name, "world") == 0  ? &filter->worlds
                                                     : NULL;
    return set ? add_list(set, text)
               : tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no filter '%s'", name);
}

void tarc_filter_free(tarc_filter *filter)
{
    free(filter->locations.at);
    free(filter->ranks.at);
    free(filter->worlds.at);
    *filter = (tarc_filter){0};
}

/* Times are shown cut to whole nanoseconds; this is the first that is shown as `nanoseconds`. */
static unsigned __int128 first_tick(const tarc_summary *summary, unsigned __int128 nanoseconds)
{
    return summary->first_time +
           (nanoseconds * summary->ticks_per_second + NANOSECONDS_PER_SECOND - 1) /
               NANOSECONDS_PER_SECOND;
}

static uint64_t tick_of(const tarc_summary *summary, tarc_time_bound bound, bool is_last)
{
    unsigned __int128 nanoseconds = bound.nanoseconds;
    if (bound.before_end) {
        unsigned __int128 ticks = nanoseconds * summary->ticks_per_second / NANOSECONDS_PER_SECOND;
        return ticks < summary->last_time ? summary->last_time - (uint64_t)ticks : 0;
    }
    unsigned __int128 tick = first_tick(summary, nanoseconds + is_last) - is_last;
    return tick < UINT64_MAX ? (uint64_t)tick : UINT64_MAX;
}

tarc_range tarc_filter_times(const tarc_filter *filter, const tarc_summary *summary)
{
    return (tarc_range){tick_of(summary, filter->from, false),
                        filter->to.is_given ? tick_of(summary, filter->to, true) : UINT64_MAX};
}

typedef enum numbering { BY_LOCATION, BY_RANK, BY_WORLD, NUMBERINGS } numbering;

static uint64_t number_of(const tarc_location_info *location, numbering by)
{
    return (uint64_t[]){location->id, location->rank, location->world}[by];
}

static const tarc_ranges *set_of(const tarc_filter *filter, numbering by)
{
    return (const tarc_ranges *[]){&filter->locations, &filter->ranks, &filter->worlds}[by];
}

static tarc_status require_match(const tarc_reader *reader, tarc_range wanted, numbering by)
{
    static const char *const nouns[] = {"location", "rank", "world"};
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        if (wanted.first <= number_of(location, by) && number_of(location, by) <= wanted.last)
            return TARC_OK;
    return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                          "the archive has no %s %" PRIu64 "; 'tarc info --locations' lists them",
                          nouns[by], wanted.first);
}

static bool keeps(const tarc_filter *filter, const tarc_location_info *location)
{
    for (numbering by = 0; by < NUMBERINGS; by++)
        if (set_of(filter, by)->count &&
            !ranges_contain(set_of(filter, by), number_of(location, by)))
            return false;
    return true;
}

tarc_status tarc_filter_locations(const tarc_filter *filter, const tarc_reader *reader,
                                  uint64_t *ids, size_t *count)
{
    *count = 0;
    for (numbering by = 0; by < NUMBERINGS; by++)
        for (size_t i = 0; i < set_of(filter, by)->count; i++)
            TRY(require_match(reader, set_of(filter, by)->at[i], by));
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        if (keeps(filter, location))
            ids[(*count)++] = location->id;
    return TARC_OK;
}
