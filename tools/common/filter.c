#include "filter.h"

#include "arguments.h"
#include "text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum { OPTION_FROM = 0x100, OPTION_TO };

static const struct argp_option options[] = {
    {"location", 'l', "LIST", 0, "Only the locations with these ids, such as 0,2,8-15", 0},
    {"rank", 'r', "LIST", 0, "Only the locations of these ranks", 0},
    {"from", OPTION_FROM, "TIME", 0, "Start this long after the first event, such as 1.5s", 0},
    {"to", OPTION_TO, "TIME", 0, "Stop this long after the first event, such as 2min", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    filter *filter = state->input;
    switch (key) {
    case 'l':
        ranges_parse(&filter->locations, "--location", text);
        return 0;
    case 'r':
        ranges_parse(&filter->ranks, "--rank", text);
        return 0;
    case OPTION_FROM:
        filter->from = duration_argument("--from", text);
        return 0;
    case OPTION_TO:
        filter->to = duration_argument("--to", text);
        filter->has_to = true;
        return 0;
    case ARGP_KEY_END:
        if (filter->has_to && filter->to < filter->from)
            usage_error("--to is earlier than --from; both count from the first event");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp filter_parser = {.options = options, .parser = parse_option};

void filter_free(filter *filter)
{
    free(filter->locations.at);
    free(filter->ranks.at);
}

bool filter_keeps_location(const filter *filter, const tarc_location_info *location)
{
    return (!filter->locations.count || ranges_contain(&filter->locations, location->id)) &&
           (!filter->ranks.count || ranges_contain(&filter->ranks, location->rank));
}

static bool matches_a_location(const tarc_reader *reader, tarc_range wanted, bool by_rank)
{
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++) {
        uint64_t number = by_rank ? location->rank : location->id;
        if (wanted.first <= number && number <= wanted.last)
            return true;
    }
    return false;
}

static void require_matches(const tarc_reader *reader, const tarc_ranges *set, bool by_rank)
{
    for (size_t i = 0; i < set->count; i++)
        if (!matches_a_location(reader, set->at[i], by_rank))
            usage_error("the archive has no %s %" PRIu64 "; 'tarc info --locations' lists them",
                        by_rank ? "rank" : "location", set->at[i].first);
}

uint64_t *filter_locations(const filter *filter, const tarc_reader *reader, size_t *count)
{
    require_matches(reader, &filter->locations, false);
    require_matches(reader, &filter->ranks, true);
    uint64_t *ids = allocate(tarc_reader_summary(reader)->locations, sizeof *ids);
    const tarc_location_info *location;
    *count = 0;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        if (filter_keeps_location(filter, location))
            ids[(*count)++] = location->id;
    return ids;
}

/* Times are shown cut to whole nanoseconds; this is the first that is shown as `nanoseconds`. */
static unsigned __int128 first_tick(const tarc_summary *summary, unsigned __int128 nanoseconds)
{
    return summary->first_time + (nanoseconds * summary->ticks_per_second + 999999999) / 1000000000;
}

tarc_range filter_times(const filter *filter, const tarc_summary *summary)
{
    unsigned __int128 first = first_tick(summary, filter->from);
    unsigned __int128 last = first_tick(summary, (unsigned __int128)filter->to + 1) - 1;
    return (tarc_range){first < UINT64_MAX ? (uint64_t)first : UINT64_MAX,
                        filter->has_to && last < UINT64_MAX ? (uint64_t)last : UINT64_MAX};
}

static bool choose_matching(bool *chosen, const tarc_reader *reader, bool events, const char *word)
{
    char *pattern = allocate(strlen(word) + 1, 1);
    for (char *end = pattern; *word; word++)
        if (*word != '_' && *word != '-')
            *end++ = *word;
    bool found = false;
    for (uint32_t number = 0; number < TARC_KIND_LIMIT; number++) {
        const tarc_kind *kind = tarc_reader_kind(reader, number);
        if (kind && ((kind->flags & TARC_KIND_EVENT) != 0) == events &&
            fnmatch(pattern, kind->name, FNM_CASEFOLD) == 0)
            found = chosen[number] = true;
    }
    free(pattern);
    return found;
}

void choose_kinds(bool chosen[TARC_KIND_LIMIT], const tarc_reader *reader, bool events,
                  const char *list)
{
    char *words = format_text("%s", list);
    char *rest = NULL;
    const char *word = strtok_r(words, ", ", &rest);
    do {
        if (word && choose_matching(chosen, reader, events, word))
            continue;
        if (word && events && choose_matching(chosen, reader, false, word))
            usage_error("'%s' is a kind of definition: add --definitions", word);
        usage_error("there is no kind of %s '%s'; some are %s", events ? "event" : "definition",
                    word ? word : "",
                    events ? "Enter, Leave, MpiSend, Metric, 'Mpi*' and 'Rma*'"
                           : "Region, Location, Comm and 'Metric*'");
    } while ((word = strtok_r(NULL, ", ", &rest)));
    free(words);
}
