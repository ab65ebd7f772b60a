/* tarc info: what an archive holds, without reading its events. */
#include "common/arguments.h"
#include "common/input.h"
#include "common/table.h"
#include "common/units.h"
#include "info/commands.h"
#include "launcher.h"
#include "verb.h"

#include <inttypes.h>

typedef struct request {
    archive_arguments archive;
    bool locations, launcher;
} request;

enum { OPTION_LAUNCHER = 0x200 };

static const struct argp_option options[] = {
    {"locations", 'l', NULL, 0, "Also list the locations", 0},
    {"launcher", OPTION_LAUNCHER, NULL, 0,
     "Instead of an archive: the rank, size and job that a process started this way would take "
     "from its launcher, and why",
     0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    (void)text;
    request *request = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->archive;
    else if (key == 'l')
        request->locations = true;
    else if (key == OPTION_LAUNCHER)
        request->launcher = request->archive.path_is_optional = true;
    else if (key == ARGP_KEY_END && request->launcher &&
             (request->archive.path || request->locations))
        usage_error("--launcher is about this process, and takes no archive and no --locations");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children = (const struct argp_child[]){{.argp = &archive_parser}, {0}},
    .doc = "Summarise an archive: who wrote it, when, and how much. It reads no events, so it is "
           "quick, and leaves damage among them for 'tarc verify' to find.\v"
           "Examples:\n"
           "  tarc info app.tarc\n"
           "  tarc info --locations app.tarc\n"
           "  srun -n 4 tarc info --launcher\n"
           "  tarc info --json app.tarc | jq .events",
};

static double length_in_seconds(const tarc_summary *summary)
{
    return seconds_from_start(summary, summary->last_time);
}

static uint64_t stated_ranks(const tarc_reader *reader)
{
    uint64_t ranks = 0;
    const tarc_world_info *world;
    for (size_t i = 0; (world = tarc_reader_world(reader, i)); i++)
        ranks += world->size > world->present ? world->size : world->present;
    return ranks;
}

static void add_ranks(table *facts, const tarc_reader *reader)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    uint64_t stated = stated_ranks(reader);
    table_cell(facts, "ranks");
    if (stated > summary->ranks)
        table_cell(facts, "%s of %s", human_count(summary->ranks).text, human_count(stated).text);
    else
        table_cell(facts, "%s", human_count(summary->ranks).text);
    if (summary->worlds > 1)
        table_row(facts, "worlds", human_count(summary->worlds).text);
}

static void add_size(table *facts, uint64_t bytes, uint64_t events)
{
    table_cell(facts, "size");
    if (events > 0)
        table_cell(facts, "%s, %.2f bytes an event", human_bytes(bytes).text,
                   (double)bytes / (double)events);
    else
        table_cell(facts, "%s", human_bytes(bytes).text);
}

static void print_summary(const char *path, tarc_reader *reader)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    table facts = {.columns = "ll"};
    table_row(&facts, "archive", path);
    table_row(&facts, "state", tarc_archive_state(reader));
    if (summary->creator && *summary->creator)
        table_row(&facts, "creator", summary->creator);
    add_commands(&facts, reader);
    if (summary->date != TARC_NO_TIME)
        table_row(&facts, "started", human_date(summary->date).text);
    table_row(&facts, "length", human_seconds(length_in_seconds(summary)).text);
    add_ranks(&facts, reader);
    table_row(&facts, "locations", human_count(summary->locations).text);
    table_row(&facts, "events", human_count(summary->events).text);
    if (summary->dropped_events)
        table_row(&facts, "dropped events", human_count(summary->dropped_events).text);
    table_row(&facts, "definitions", human_count(summary->definitions).text);
    add_size(&facts, archive_bytes(reader, path), summary->events);
    table_row(&facts, "uuid", summary->uuid);
    const tarc_property *property;
    for (size_t i = 0; (property = tarc_reader_property(reader, i)); i++) {
        table_cell(&facts, "property");
        table_cell(&facts, "%s = %s", property->name, property->value);
    }
    table_print(&facts, stdout);
}

static void print_locations(const tarc_reader *reader)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    table rows = {.columns = "rrrrrrrll"};
    table_row(&rows, "location", "world", "rank", "events", "size", "first", "last", "state",
              "name");
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++) {
        table_cell(&rows, "%" PRIu64, location->id);
        table_cell(&rows, "%" PRIu32, location->world);
        table_cell(&rows, location->rank == TARC_NO_RANK ? "-" : "%" PRIu32, location->rank);
        table_cell(&rows, "%s", human_count(location->events).text);
        table_cell(&rows, "%s", human_bytes(location->bytes).text);
        const uint64_t times[] = {location->first_time, location->last_time};
        for (size_t end = 0; end < 2; end++)
            table_cell(&rows, location->events ? "%s" : "-",
                       human_seconds(seconds_from_start(summary, times[end])).text);
        table_cell(&rows, location->closed ? "closed" : "open");
        table_cell(&rows, "%s", location->name ? location->name : "");
    }
    (void)putchar('\n');
    table_print(&rows, stdout);
}

static json_object *location_json(const tarc_reader *reader, const tarc_location_info *location)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    const tarc_process_info *process = tarc_reader_process(reader, location->process);
    json_object *object = json_new_object();
    json_put_location(object, location);
    json_put(object, "name", json_text(location->name));
    json_put(object, "host", json_text(process ? process->host : NULL));
    json_put(object, "events", json_count(location->events));
    json_put(object, "dropped_events", json_count(location->dropped_events));
    json_put(object, "bytes", json_count(location->bytes));
    json_put(object, "from_seconds",
             json_time(summary, location->events ? location->first_time : TARC_NO_TIME));
    json_put(object, "to_seconds",
             json_time(summary, location->events ? location->last_time : TARC_NO_TIME));
    json_put_flag(object, "closed", location->closed);
    return object;
}

static json_object *summary_json(const request *request, tarc_reader *reader)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    json_object *object = json_new_object();
    json_put_flag(object, "complete", archive_is_whole(reader));
    json_put(object, "events", json_count(summary->events));
    json_put(object, "dropped_events", json_count(summary->dropped_events));
    json_put(object, "locations", json_count(summary->locations));
    json_put(object, "ranks", json_count(summary->ranks));
    json_put(object, "expected_ranks", json_count(stated_ranks(reader)));
    json_put(object, "worlds", json_count(summary->worlds));
    json_put(object, "definitions", json_count(summary->definitions));
    json_put(object, "bytes", json_count(archive_bytes(reader, request->archive.path)));
    json_put(object, "seconds", json_real(length_in_seconds(summary)));
    json_put(object, "started",
             summary->date == TARC_NO_TIME ? NULL : json_text(human_date(summary->date).text));
    json_put(object, "ticks_per_second", json_count(summary->ticks_per_second));
    json_put(object, "first_time", json_count(summary->first_time));
    json_put(object, "last_time", json_count(summary->last_time));
    json_put(object, "creator", json_text(summary->creator));
    json_put(object, "job", json_text(summary->job));
    json_put(object, "uuid", json_text(summary->uuid));
    json_put(object, "format_version", json_count(summary->format_version));
    json_put_flag(object, "indexed", summary->indexed);
    json_put_commands(object, reader);
    json_object *list = json_put_array(object, "properties");
    const tarc_property *property;
    for (size_t i = 0; (property = tarc_reader_property(reader, i)); i++) {
        json_object *entry = json_append(list, json_new_object());
        json_put(entry, "name", json_text(property->name));
        json_put(entry, "value", json_text(property->value));
    }
    json_put_problems(object, reader);
    if (request->locations) {
        list = json_put_array(object, "location_list");
        for (size_t i = 0; i < summary->locations; i++)
            json_append(list, location_json(reader, tarc_reader_location(reader, i)));
    }
    return object;
}

static int run(int argc, char **argv)
{
    request request = {0};
    parse_arguments(&parser, argc, argv, 0, &request);
    if (request.launcher) {
        print_launcher(request.archive.json);
        return EXIT_FINE;
    }
    tarc_reader *reader =
        open_archive_with(request.archive.path, &(tarc_reader_options){.outline = true});
    if (!reader)
        return EXIT_FAILED;
    if (request.archive.json) {
        json_print(summary_json(&request, reader));
    } else {
        print_summary(request.archive.path, reader);
        if (request.locations)
            print_locations(reader);
    }
    tarc_analysis *analysis = open_analysis(reader, NULL);
    warn_of_clocks(analysis, reader);
    tarc_analysis_close(analysis);
    return close_archive(reader, EXIT_FINE);
}

const verb info_verb = {"info", "Summarise an archive", &parser, run};
