/* Usage: listing ARCHIVE
 * Prints what the reader sees, as rows with tabs between their columns. */
#include <inttypes.h>
#include <stdio.h>
#include <tarc/tarc.h>

static void list_regions(const tarc_reader *reader)
{
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        if (definition->kind == TARC_DEFINITION_REGION)
            printf("region\t%s\n",
                   tarc_reader_name(reader, TARC_SPACE_REGION, definition->fields[0]));
}

/* The last column is a region's name, or else the number in the event's first field. */
static void list_event(const tarc_reader *reader, const tarc_event *event)
{
    const tarc_kind *kind = tarc_reader_kind(reader, event->kind);
    const char *name = NULL;
    if (event->kind == TARC_EVENT_ENTER || event->kind == TARC_EVENT_LEAVE)
        name = tarc_reader_name(reader, TARC_SPACE_REGION, event->fields[0]);
    printf("event\t%" PRIu32 "\t%" PRIu64 "\t%" PRIu64 "\t%s\t",
           tarc_reader_find_location(reader, event->location)->rank, event->location, event->time,
           kind->name);
    if (name)
        puts(name);
    else
        printf("%" PRIu64 "\n", kind->field_count ? event->fields[0] : 0);
}

int main(int argc, char **argv)
{
    tarc_reader *reader;
    tarc_cursor *cursor;
    if (argc != 2 || tarc_reader_open(argv[1], &reader) != TARC_OK ||
        tarc_reader_check(reader) != TARC_OK ||
        tarc_cursor_open(reader, NULL, 0, 0, &cursor) != TARC_OK) {
        fprintf(stderr, "listing: %s\n", tarc_error_message());
        return 1;
    }

    const tarc_summary *summary = tarc_reader_summary(reader);
    printf("summary\t%d\t%d\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", summary->complete,
           summary->indexed, summary->ranks, summary->events, summary->dropped_events);
    list_regions(reader);
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));)
        list_event(reader, event);
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++)
        printf("problem\t%s\n", problem->message);

    tarc_status status = tarc_cursor_status(cursor);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
    return status != TARC_OK;
}
