/* read_tarc ARCHIVE [LOCATION]: reads one location, or all in time order. */
#include "measure.h"

#include <stdlib.h>
#include <tarc/tarc.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: read_tarc ARCHIVE [LOCATION]");
    uint64_t location = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    uint64_t events = 0;
    uint64_t checksum = 0;
    tarc_reader *reader;
    tarc_cursor *cursor;

    measure_start();
    must(tarc_reader_open(argv[1], &reader));
    must(tarc_cursor_open(reader, argc > 2 ? &location : NULL, argc > 2, 0, &cursor));
    for (const tarc_event *event; (event = tarc_cursor_next(cursor)); events++)
        if (event->kind == TARC_EVENT_ENTER || event->kind == TARC_EVENT_LEAVE ||
            event->kind == TARC_EVENT_CALLING_CONTEXT_ENTER ||
            event->kind == TARC_EVENT_CALLING_CONTEXT_LEAVE)
            checksum += event->time ^ event->fields[0];
    must(tarc_cursor_status(cursor));
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
    measure_stop(events);
    print_figure("checksum", checksum);
    return 0;
}
