/* Looking things up in an open reader. */
#include "read/reader.h"

const tarc_summary *tarc_reader_summary(const tarc_reader *reader)
{
    return &reader->summary;
}

const tarc_world_info *tarc_reader_world(const tarc_reader *reader, size_t index)
{
    return index < reader->worlds.count ? &reader->worlds.at[index].info : NULL;
}

const tarc_process_info *tarc_reader_process(const tarc_reader *reader, size_t index)
{
    return index < reader->processes.count ? &reader->processes.at[index] : NULL;
}

const tarc_location_info *tarc_reader_location(const tarc_reader *reader, size_t index)
{
    return index < reader->locations.count ? &reader->locations.at[index].info : NULL;
}

const tarc_property *tarc_reader_property(const tarc_reader *reader, size_t index)
{
    return index < reader->contents.properties.count ? &reader->contents.properties.at[index]
                                                     : NULL;
}

const tarc_definition *tarc_reader_definition(const tarc_reader *reader, size_t index)
{
    const definition_table *table = reader->definitions;
    return index < table->entries.count ? &table->entries.at[index].definition : NULL;
}

const tarc_definition *tarc_reader_find(const tarc_reader *reader, tarc_space space, uint64_t id)
{
    const table_entry *entry = table_find(reader->definitions, space, id);
    return entry ? &entry->definition : NULL;
}

/* The string that names a definition. A metric is named by its first member. */
static uint64_t name_of(const tarc_reader *reader, const tarc_definition *definition)
{
    if (definition && definition->kind == TARC_DEFINITION_METRIC_INSTANCE)
        definition = tarc_reader_find(reader, TARC_SPACE_METRIC, definition->fields[1]);
    if (definition && definition->kind == TARC_DEFINITION_METRIC_CLASS &&
        definition->item_count > 0)
        definition = tarc_reader_find(reader, TARC_SPACE_METRIC_MEMBER, definition->items[0]);
    const tarc_kind *kind = definition ? builtin_kinds[definition->kind] : NULL;
    for (size_t i = 0; kind && i < kind->field_count; i++)
        if (kind->fields[i].space == TARC_SPACE_STRING && strcmp(kind->fields[i].name, "name") == 0)
            return definition->fields[i];
    return TARC_NO_ID;
}

const char *tarc_reader_name(const tarc_reader *reader, tarc_space space, uint64_t id)
{
    if (space != TARC_SPACE_STRING)
        id = name_of(reader, tarc_reader_find(reader, space, id));
    const tarc_definition *string = tarc_reader_find(reader, TARC_SPACE_STRING, id);
    return string ? string->text : NULL;
}

const tarc_kind *tarc_reader_kind(const tarc_reader *reader, uint32_t number)
{
    if (number >= TARC_KIND_LIMIT || builtin_kinds[number] || !reader->head.newer_kinds)
        return tarc_kind_of(number);
    return reader->head.newer_kinds[number];
}
