/* A reading loop: prints every Enter of an archive in time order. */
#include <inttypes.h>
#include <stdio.h>
#include <tarc/tarc.h>

static void print_enter(const tarc_reader *reader, const tarc_event *event)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    double seconds = (double)(event->time - summary->first_time) / summary->ticks_per_second;
    const char *region = tarc_reader_name(reader, TARC_SPACE_REGION, event->fields[0]);
    printf("%.9f s  location %" PRIu64 " enters %s\n", seconds, event->location,
           region ? region : "a region without a name");
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s ARCHIVE\n", argv[0]);
        return 2;
    }

    tarc_reader *reader;
    tarc_cursor *cursor = NULL;
    tarc_status status = tarc_reader_open(argv[1], &reader);
    if (status == TARC_OK)
        status = tarc_cursor_open(reader, NULL, 0, 0, &cursor); /* NULL: all locations */
    if (status == TARC_OK) {
        for (const tarc_event *event; (event = tarc_cursor_next(cursor));)
            if (event->kind == TARC_EVENT_ENTER)
                print_enter(reader, event);
        status = tarc_cursor_status(cursor);

        /* A killed job or a damaged file does not stop a reader. It lists what it met. */
        const tarc_problem *problem;
        for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++)
            fprintf(stderr, "read: %s\n", problem->message);
    }
    if (status != TARC_OK)
        fprintf(stderr, "read: %s\n", tarc_error_message());
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
    return status != TARC_OK;
}
