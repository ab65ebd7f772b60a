#include "filter.h"

#include "arguments.h"
#include "progress.h"
#include "text.h"
#include "units.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum { OPTION_FROM = 0x100, OPTION_TO, OPTION_WORLD };

static const struct argp_option cut_options[] = {
    {"location", 'l', "LIST", 0, "Only the locations with these ids, such as 0,2,8-15", 0},
    {"rank", 'r', "LIST", 0, "Only the locations of these ranks", 0},
    {"from", OPTION_FROM, "TIME", 0, "Start this long after the first event, such as 1.5s", 0},
    {"to", OPTION_TO, "TIME", 0, "Stop this long after the first event, such as 2min", 0},
    {0},
};

static const struct argp_option options[] = {
    {"location", 'l', "LIST", 0, "Only the locations with these ids, such as 0,2,8-15", 0},
    {"rank", 'r', "LIST", 0, "Only the locations of these ranks", 0},
    {"world", OPTION_WORLD, "LIST", 0, "Only the locations of these worlds", 0},
    {"from", OPTION_FROM, "TIME", 0,
     "Start this long after the first event, such as 1.5s; --from=-1s is the last second", 0},
    {"to", OPTION_TO, "TIME", 0, "Stop this long after the first event, or with - before the last",
     0},
    {0},
};

static time_bound bound_argument(const char *option, const char *text)
{
    text += strspn(text, " ");
    bool before_end = *text == '-';
    return (time_bound){duration_argument(option, text + before_end), true, before_end};
}

static bool runs_backwards(time_bound from, time_bound to)
{
    return to.is_given && from.before_end == to.before_end &&
           (to.before_end ? to.nanoseconds > from.nanoseconds : to.nanoseconds < from.nanoseconds);
}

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
    case OPTION_WORLD:
        ranges_parse(&filter->worlds, "--world", text);
        return 0;
    case OPTION_FROM:
        filter->from = bound_argument("--from", text);
        return 0;
    case OPTION_TO:
        filter->to = bound_argument("--to", text);
        return 0;
    case ARGP_KEY_END:
        if (runs_backwards(filter->from, filter->to))
            usage_error("--to is earlier than --from; both count from the %s event",
                        filter->to.before_end ? "last" : "first");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_cut_option(int key, char *text, struct argp_state *state)
{
    if (key == OPTION_FROM || key == OPTION_TO)
        duration_argument(key == OPTION_FROM ? "--from" : "--to", text); /* refuses a minus */
    return parse_option(key, text, state);
}

const struct argp filter_parser = {.options = options, .parser = parse_option};
const struct argp cut_parser = {.options = cut_options, .parser = parse_cut_option};

void filter_free(filter *filter)
{
    free(filter->locations.at);
    free(filter->ranks.at);
    free(filter->worlds.at);
}

bool filter_keeps_location(const filter *filter, const tarc_location_info *location)
{
    return (!filter->locations.count || ranges_contain(&filter->locations, location->id)) &&
           (!filter->ranks.count || ranges_contain(&filter->ranks, location->rank)) &&
           (!filter->worlds.count || ranges_contain(&filter->worlds, location->world));
}

typedef enum numbering { BY_LOCATION, BY_RANK, BY_WORLD } numbering;

static bool matches_a_location(const tarc_reader *reader, tarc_range wanted, numbering by)
{
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++) {
        uint64_t number = (uint64_t[]){location->id, location->rank, location->world}[by];
        if (wanted.first <= number && number <= wanted.last)
            return true;
    }
    return false;
}

static void require_matches(const tarc_reader *reader, const tarc_ranges *set, numbering by)
{
    static const char *const nouns[] = {"location", "rank", "world"};
    for (size_t i = 0; i < set->count; i++)
        if (!matches_a_location(reader, set->at[i], by))
            usage_error("the archive has no %s %" PRIu64 "; 'tarc info --locations' lists them",
                        nouns[by], set->at[i].first);
}

uint64_t *filter_locations(const filter *filter, const tarc_reader *reader, size_t *count)
{
    require_matches(reader, &filter->locations, BY_LOCATION);
    require_matches(reader, &filter->ranks, BY_RANK);
    require_matches(reader, &filter->worlds, BY_WORLD);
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

static uint64_t tick_of(const tarc_summary *summary, time_bound bound, bool is_last)
{
    unsigned __int128 nanoseconds = bound.nanoseconds;
    if (bound.before_end) {
        unsigned __int128 ticks = nanoseconds * summary->ticks_per_second / 1000000000;
        return ticks < summary->last_time ? summary->last_time - (uint64_t)ticks : 0;
    }
    unsigned __int128 tick = first_tick(summary, nanoseconds + is_last) - is_last;
    return tick < UINT64_MAX ? (uint64_t)tick : UINT64_MAX;
}

tarc_range filter_times(const filter *filter, const tarc_summary *summary)
{
    return (tarc_range){tick_of(summary, filter->from, false),
                        filter->to.is_given ? tick_of(summary, filter->to, true) : UINT64_MAX};
}

tarc_analysis *open_filtered_analysis(tarc_reader *reader, const filter *filter)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    tarc_range times = filter_times(filter, summary);
    if (times.first > times.last || times.first > summary->last_time ||
        times.last < summary->first_time)
        usage_error("--from and --to leave nothing of a run that lasts %s",
                    human_seconds(seconds_from_start(summary, summary->last_time)).text);
    size_t count;
    uint64_t *locations = filter_locations(filter, reader, &count);
    if (count == 0 && summary->locations > 0)
        usage_error("no location fits all of --location, --rank and --world");
    tarc_analysis_options wanted = {.progress = progress_shown,
                                    .times = filter->from.is_given || filter->to.is_given ? &times
                                                                                          : NULL,
                                    .locations = count < summary->locations ? locations : NULL,
                                    .location_count = count};
    tarc_analysis *analysis;
    if (tarc_analysis_open(reader, &wanted, &analysis) != TARC_OK)
        exit(failure("%s", tarc_error_message()));
    free(locations);
    return analysis;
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
