#include "defs/catalog.h"

#include <stdlib.h>

void catalog_free(catalog *summary)
{
    for (size_t i = 0; i < summary->parts.count; i++) {
        free(summary->parts.at[i].calibration.at);
        free(summary->parts.at[i].sync.at);
        free(summary->parts.at[i].streams.at);
        free(summary->parts.at[i].offsets.at);
    }
    free(summary->parts.at);
    free(summary->properties.at);
    key_map_free(&summary->property_by_name);
    table_free(&summary->definitions);
    arena_free(&summary->memory);
    free(summary->tally.hashes.at);
    *summary = (catalog){.is_outline = summary->is_outline};
}

void part_details_free(part_details *details)
{
    translation_free(&details->ids);
    table_free(&details->declared);
    table_free(&details->local);
}

static int compare_stream_number(const void *number, const void *stream)
{
    uint64_t wanted = *(const uint64_t *)number, held = ((const stream_entry *)stream)->number;
    return (wanted > held) - (wanted < held);
}

stream_entry *part_find_stream(const part_entry *part, uint64_t number)
{
    if (part->streams.count == 0)
        return NULL;
    return bsearch(&number, part->streams.at, part->streams.count, sizeof *part->streams.at,
                   compare_stream_number);
}

bool part_is_finished(const part_entry *part)
{
    for (size_t i = 0; i < part->streams.count; i++)
        if (!part->streams.at[i].closed)
            return false;
    return part->ended && part->stated;
}

static void put_points(bytes *records, uint32_t kind, const clock_points *points)
{
    for (size_t i = 0; i < points->count; i++)
        record_put(records, &STATEMENT(kind, &points->at[i]));
}

static void put_offset(bytes *records, const location_offset *offset)
{
    const uint64_t fields[] = {offset->point.time, offset->point.offset, 0};
    record item = record_of_definition(
        &(tarc_definition){.kind = TARC_DEFINITION_CLOCK_OFFSET, .fields = fields},
        RECORD_DECLARED | RECORD_LOCAL);
    item.location = offset->location;
    record_put(records, &item);
}

static void put_part(const part_entry *part, bytes *records)
{
    statement_put(records, STATEMENT(STATEMENT_PART, &part->statement), &part->host, 1);
    record_put(records, &STATEMENT(STATEMENT_COVERS, &part->covers));
    put_points(records, STATEMENT_CALIBRATION, &part->calibration);
    put_points(records, STATEMENT_SYNC, &part->sync);
    if (part->shifted)
        record_put(records, &STATEMENT(STATEMENT_SHIFT, &part->shift));
    for (size_t i = 0; i < part->streams.count; i++) {
        const stream_entry *stream = &part->streams.at[i];
        stream_statement start = {stream->number, stream->location};
        record_put(records, &STATEMENT(STATEMENT_STREAM, &start));
        if (stream->closed)
            record_put(records, &STATEMENT(STATEMENT_STREAM_END, &stream->end));
    }
    for (size_t i = 0; i < part->offsets.count; i++)
        put_offset(records, &part->offsets.at[i]);
    if (part->ended)
        record_put(records, &STATEMENT(STATEMENT_PART_END, &part->dropped));
}

void catalog_put(const catalog *summary, bytes *records)
{
    for (size_t i = 0; i < summary->definitions.entries.count; i++) {
        const table_entry *entry = &summary->definitions.entries.at[i];
        bool keyed = builtin_kinds[entry->definition.kind]->flags & TARC_KIND_IDENTITY;
        record item = record_of_definition(&entry->definition, keyed ? RECORD_KEYED : 0);
        item.key = entry->key;
        record_put(records, &item);
    }
    for (size_t i = 0; i < summary->properties.count; i++) {
        const tarc_property *property = &summary->properties.at[i];
        statement_put(records, (record){.kind = STATEMENT_PROPERTY},
                      (const char *[]){property->name, property->value}, 2);
    }
    for (size_t i = 0; i < summary->parts.count; i++)
        put_part(&summary->parts.at[i], records);
}

tarc_status catalog_write_index(const catalog *summary, const store *archive, const anchor *head,
                                bool durable)
{
    bytes records = {0};
    catalog_put(summary, &records);
    tarc_status status = store_write_summary(archive, INDEX_STREAM, head, &records, durable);
    bytes_free(&records);
    return status;
}
