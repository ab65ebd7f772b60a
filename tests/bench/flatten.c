/* flatten ARCHIVE FILE: writes the flat file of a tarc archive, or of an OTF2 archive's anchor. */
#include "measure.h"
#include "otf2/convert/convert.h"
#include "otf2/convert/input.h"
#include "trace.h"

#include <stdio.h>
#include <string.h>

static void put(FILE *file, const void *words, size_t count)
{
    if (count > 0 && fwrite_unlocked(words, sizeof(uint64_t), count, file) != count)
        err(1, "cannot write the flat file");
}

static void put_head(FILE *file, uint32_t kind, uint32_t attributes, uint64_t operand,
                     uint64_t number)
{
    put(file, &(flat_record){(uint16_t)kind, (uint16_t)attributes, (uint32_t)operand, number}, 2);
}

static tarc_status put_event(void *file, const tarc_event *event)
{
    const tarc_kind *kind = tarc_kind_of(event->kind);
    bool enters = event->kind == TARC_EVENT_ENTER;
    if ((enters || event->kind == TARC_EVENT_LEAVE) && event->attribute_count == 0) {
        put_head(file, enters ? FLAT_ENTER : FLAT_LEAVE, 0, event->fields[0], event->time);
        return TARC_OK;
    }
    put_head(file, event->kind, event->attribute_count, event->item_count, event->time);
    put(file, event->fields, kind->field_count);
    put(file, event->items, event->item_count * kind->item_width);
    put(file, event->attributes,
        event->attribute_count * sizeof(tarc_attribute) / sizeof(uint64_t));
    return TARC_OK;
}

static tarc_status put_definition(void *file, const tarc_definition *definition)
{
    const tarc_kind *kind = tarc_kind_of(definition->kind);
    size_t text_words = definition->text ? strlen(definition->text) / sizeof(uint64_t) + 1 : 0;
    put_head(file, definition->kind, 0, definition->item_count, text_words);
    put(file, definition->fields, kind->field_count);
    put(file, definition->items, definition->item_count * kind->item_width);
    if (definition->text) {
        uint64_t last = 0;
        const char *tail = definition->text + (text_words - 1) * sizeof last;
        memcpy(&last, tail, strlen(tail) + 1);
        put(file, definition->text, text_words - 1);
        put(file, &last, 1);
    }
    return TARC_OK;
}

static void flatten_otf2(const char *anchor, FILE *file)
{
    static otf2_input input;
    file_path stem;
    conversion run = {0};
    must(otf2_find_stem(anchor, &stem));
    must(otf2_input_open(&input, &run, stem.text));
    for (size_t i = 0; i < input.definitions.count; i++)
        put_definition(file, &input.definitions.at[i]);
    input.sink.context = file;
    input.sink.take_event = put_event;
    input.sink.take_definition = put_definition;
    for (size_t i = 0; i < input.locations.count; i++) {
        put_head(file, FLAT_LOCATION, 0, 0, input.locations.at[i].id);
        must(otf2_input_read(&input, &input.locations.at[i]));
    }
    if (input.faulty_files > 0)
        errx(1, "%s is damaged: tarc convert says where", anchor);
    otf2_input_close(&input);
}

static void flatten_tarc(tarc_reader *reader, FILE *file)
{
    const tarc_definition *definition;
    const tarc_location_info *location;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        put_definition(file, definition);
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++) {
        tarc_cursor *cursor;
        must(tarc_cursor_open(reader, &location->id, 1, TARC_RAW_IDS | TARC_RAW_TIMES, &cursor));
        put_head(file, FLAT_LOCATION, 0, 0, location->id);
        for (const tarc_event *event; (event = tarc_cursor_next(cursor));)
            put_event(file, event);
        must(tarc_cursor_status(cursor));
        tarc_cursor_close(cursor);
        for (size_t j = 0; (definition = tarc_reader_local_definition(reader, location, j)); j++)
            put_definition(file, definition);
    }
    tarc_reader_close(reader);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: flatten ARCHIVE FILE");
    FILE *file = fopen(argv[2], "wb");
    if (!file)
        err(1, "%s", argv[2]);
    tarc_reader *reader;
    if (tarc_reader_open(argv[1], &reader) == TARC_OK)
        flatten_tarc(reader, file);
    else
        flatten_otf2(argv[1], file);
    if (fclose(file) != 0)
        err(1, "%s", argv[2]);
    return 0;
}
