/* tarc print: events or definitions, one a line. */
#include "common/arguments.h"
#include "common/filter.h"
#include "common/input.h"
#include "common/messages.h"
#include "common/progress.h"
#include "print/record.h"
#include "verb.h"

#include <stdio.h>
#include <unistd.h>

typedef struct request {
    archive_arguments archive;
    filter filter;
    ARRAY(const char *) kind_lists;
    bool definitions, ids, raw;
    bool kinds[TARC_KIND_LIMIT];
} request;

enum { OPTION_IDS = 0x100, OPTION_RAW };

static const struct argp_option options[] = {
    {"kind", 'k', "LIST", 0, "Only these kinds, such as Enter,Leave or 'Mpi*'", 0},
    {"definitions", 'd', NULL, 0, "Print the definitions, not the events", 0},
    {"ids", OPTION_IDS, NULL, 0, "Show references as ids, not as names", 0},
    {"raw", OPTION_RAW, NULL, 0, "Show ids and times exactly as they were written", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->archive;
        state->child_inputs[1] = &request->filter;
        return 0;
    case 'k':
        APPEND(request->kind_lists, text);
        return 0;
    case 'd':
        request->definitions = true;
        return 0;
    case OPTION_IDS:
        request->ids = true;
        return 0;
    case OPTION_RAW:
        request->ids = request->raw = true;
        return 0;
    case ARGP_KEY_END:
        if ((request->filter.from.is_given || request->filter.to.is_given) && request->definitions)
            usage_error("definitions have no time: leave out --from and --to");
        if ((request->filter.from.is_given || request->filter.to.is_given) && request->raw)
            usage_error("--from and --to mean corrected times, which --raw does not have; "
                        "--ids shows references as numbers");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .children =
        (const struct argp_child[]){{.argp = &archive_parser}, {.argp = &filter_parser}, {0}},
    .doc = "Print events in time order, one a line: seconds since the first event, location, kind "
           "and fields.\v"
           "Examples:\n"
           "  tarc print app.tarc | less\n"
           "  tarc print --rank 0-3 --from 1.5s --to 1.6s app.tarc\n"
           "  tarc print --kind 'Mpi*' --json app.tarc\n"
           "  tarc print --definitions --kind Region app.tarc",
};

static void print_definitions(const request *request, tarc_reader *reader, printer *printer,
                              const uint64_t *locations, size_t count)
{
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        if (request->kinds[definition->kind])
            print_definition(printer, definition, NULL);
    for (size_t n = 0; n < count; n++) {
        const tarc_location_info *owner = tarc_reader_find_location(reader, locations[n]);
        for (size_t i = 0; (definition = tarc_reader_local_definition(reader, owner, i)); i++)
            if (request->kinds[definition->kind])
                print_definition(printer, definition, owner);
    }
}

static int print_events(const request *request, tarc_reader *reader, printer *printer,
                        const uint64_t *locations, size_t count)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    tarc_range times =
        request->raw ? (tarc_range){0, UINT64_MAX} : tarc_filter_times(&request->filter, summary);
    bool seeks = request->filter.from.nanoseconds > 0 || request->filter.from.before_end;
    tarc_cursor *cursor = NULL;
    if (tarc_cursor_open(reader, locations, count, request->raw ? TARC_RAW_IDS | TARC_RAW_TIMES : 0,
                         &cursor) != TARC_OK ||
        (seeks && tarc_cursor_seek(cursor, times.first) != TARC_OK)) {
        int status = failure("%s", tarc_error_message());
        tarc_cursor_close(cursor);
        return status;
    }
    /* Progress would get in the way of a pager, or of the events themselves. */
    bool into_file = !isatty(STDOUT_FILENO) && lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
    uint64_t seen = 0;
    for (const tarc_event *event;
         (event = tarc_cursor_next(cursor)) && event->time <= times.last;) {
        if (request->kinds[event->kind] && (event->time >= times.first || !seeks))
            print_event(printer, event);
        if (++seen % PROGRESS_STEP != 0)
            continue;
        if (ferror(stdout))
            break;
        if (into_file)
            progress_update("printing", seen, summary->events);
    }
    int status = outcome_of(tarc_cursor_status(cursor));
    tarc_cursor_close(cursor);
    return status;
}

static int print_archive(request *request, tarc_reader *reader)
{
    for (size_t kind = 0; kind < TARC_KIND_LIMIT; kind++)
        request->kinds[kind] = request->kind_lists.count == 0;
    for (size_t i = 0; i < request->kind_lists.count; i++)
        choose_kinds(request->kinds, reader, !request->definitions, request->kind_lists.at[i]);
    size_t count = 0;
    uint64_t *locations = filter_locations(&request->filter, reader, &count);
    printer *printer =
        printer_new(reader, (print_style){request->archive.json, request->ids, request->raw});
    int status = EXIT_FINE;
    if (request->definitions)
        print_definitions(request, reader, printer, locations, count);
    else if (count > 0)
        status = print_events(request, reader, printer, locations, count);
    printer_finish(printer);
    free(locations);
    return status;
}

static int run(int argc, char **argv)
{
    request request = {0};
    parse_arguments(&parser, argc, argv, 0, &request);
    tarc_reader *reader = open_archive(request.archive.path);
    int status = reader ? close_archive(reader, print_archive(&request, reader)) : EXIT_FAILED;
    tarc_filter_free(&request.filter);
    free(request.kind_lists.at);
    return status;
}

const verb print_verb = {"print", "Print events or definitions, one a line", &parser, run};
