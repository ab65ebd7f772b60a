/* digest ARCHIVE: a line for each location with its world, rank, number of events, the seconds from
 * the first to the last, and a hash of its events that knows no ids. A reference counts by name,
 * and the peer of a message by its rank and by whether it is in the same world. */
#include <tarc/tarc.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static tarc_reader *reader;
static uint64_t hash;

static void add(uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15 + (hash >> 29);
}

static void add_name(tarc_space space, uint64_t id)
{
    const char *name = tarc_reader_name(reader, space, id);
    add(name ? tarc_key_derive((tarc_key){0}, name, strlen(name)).low : 0);
}

static void add_value(tarc_value value)
{
    if (value.space != TARC_SPACE_NONE)
        add_name(value.space, value.bits);
    else if (!value.field || value.field->type != TARC_FIELD_TIME)
        add(value.bits);
}

static void add_event(const tarc_location_info *location, const tarc_event *event)
{
    const tarc_kind *kind = tarc_kind_of(event->kind);
    add(event->kind);
    for (size_t i = 0; i < kind->field_count + (size_t)event->item_count * kind->item_width; i++)
        add_value(tarc_value_at(kind, event->fields, event->items, i));
    for (size_t i = 0; i < event->attribute_count; i++) {
        add_name(TARC_SPACE_ATTRIBUTE, event->attributes[i].id);
        add_value(tarc_attribute_value(&event->attributes[i]));
    }
    if (kind->field_count < 2 || kind->fields[1].space != TARC_SPACE_COMM ||
        kind->fields[0].type != TARC_FIELD_U32)
        return;
    const tarc_location_info *peer =
        tarc_reader_peer(reader, (tarc_id)event->fields[1], location, (uint32_t)event->fields[0]);
    add(peer && peer->world == location->world ? peer->rank : TARC_NO_RANK);
}

int main(int argc, char **argv)
{
    if (argc != 2 || tarc_reader_open(argv[1], &reader) != TARC_OK)
        errx(1, "%s", tarc_error_message());
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++) {
        tarc_cursor *cursor;
        uint64_t count = 0;
        if (tarc_cursor_open(reader, &location->id, 1, 0, &cursor) != TARC_OK)
            errx(1, "%s", tarc_error_message());
        hash = 0;
        add_name(TARC_SPACE_LOCATION, location->id);
        for (const tarc_event *event; (event = tarc_cursor_next(cursor)); count++)
            add_event(location, event);
        tarc_cursor_close(cursor);
        printf("%" PRIu32 " %" PRIu32 " %" PRIu64 " %.9f %" PRIu64 "\n", location->world,
               location->rank, count,
               (double)(location->last_time - location->first_time) /
                   (double)tarc_reader_summary(reader)->ticks_per_second,
               hash);
    }
    tarc_reader_close(reader);
    return 0;
}
