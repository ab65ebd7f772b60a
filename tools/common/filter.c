#include "filter.h"

#include "arguments.h"
#include "text.h"

#include <fnmatch.h>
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

static error_t take(filter *filter, const char *name, const char *text)
{
    if (tarc_filter_add(filter, name, text) != TARC_OK)
        usage_error("--%s: %s", name, tarc_error_message());
    return 0;
}

static bool runs_backwards(tarc_time_bound from, tarc_time_bound to)
{
    return to.is_given && from.before_end == to.before_end &&
           (to.before_end ? to.nanoseconds > from.nanoseconds : to.nanoseconds < from.nanoseconds);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    filter *filter = state->input;
    switch (key) {
    case 'l':
        return take(filter, "location", text);
    case 'r':
        return take(filter, "rank", text);
    case OPTION_WORLD:
        return take(filter, "world", text);
    case OPTION_FROM:
        return take(filter, "from", text);
    case OPTION_TO:
        return take(filter, "to", text);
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

uint64_t *filter_locations(const filter *filter, const tarc_reader *reader, size_t *count)
{
    uint64_t *ids = allocate(tarc_reader_summary(reader)->locations, sizeof *ids);
    if (tarc_filter_locations(filter, reader, ids, count) != TARC_OK)
        usage_error("%s", tarc_error_message());
    return ids;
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
