/* stacks ARCHIVE: fails unless the stacks that the chunks hold are those that the events give. */
#include <tarc/tarc.h>

#include <err.h>

static void check_location(tarc_reader *reader, uint64_t location)
{
    static tarc_open_region expected[TARC_MAX_STACK_DEPTH];
    size_t depth = 0, stored_depth;
    const tarc_open_region *stored;
    tarc_cursor *cursor;
    if (tarc_cursor_open(reader, &location, 1, 0, &cursor) != TARC_OK)
        errx(1, "%s", tarc_error_message());
    for (const tarc_event *event; (event = tarc_cursor_next(cursor));) {
        if (event->kind == TARC_EVENT_ENTER && depth < TARC_MAX_STACK_DEPTH)
            expected[depth++] = (tarc_open_region){event->time, (tarc_id)event->fields[0]};
        depth -= event->kind == TARC_EVENT_LEAVE && depth > 0;
        if (tarc_cursor_stack(cursor, location, &stored, &stored_depth) != TARC_OK ||
            stored_depth != depth)
            errx(1, "the depth is %zu, not %zu", stored_depth, depth);
        for (size_t i = 0; i < depth; i++)
            if (stored[i].region != expected[i].region || stored[i].entered != expected[i].entered)
                errx(1, "the stack differs at depth %zu", i);
    }
    tarc_cursor_close(cursor);
}

int main(int argc, char **argv)
{
    tarc_reader *reader;
    if (argc != 2 || tarc_reader_open(argv[1], &reader) != TARC_OK)
        errx(1, "%s", tarc_error_message());
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        check_location(reader, location->id);
    tarc_reader_close(reader);
    return 0;
}
