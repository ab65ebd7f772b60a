/* Records into a catalog: from a journal, from another rank, or from the index. */
#include "defs/catalog.h"

#include <stdlib.h>

typedef struct {
    catalog *summary;
    part_details *details;
    uint64_t instance;
    bool from_journal; /* one part, whose entry is there already */
    bool only_details; /* and whose statements are too */
    part_entry *part;  /* that the statements are about */
    translated_definition scratch;
    key_map originals; /* by key: where in the details the local definitions are that repeat */
    outline_choice choice;
} loader;

static tarc_status fail_malformed(const record *item)
{
    return tarc_set_error(TARC_ERROR_DAMAGED, 0, "a record of kind %u is malformed or out of place",
                          item->kind);
}

static uint64_t catalog_location(const loader *load, uint64_t id)
{
    if (load->part->statement.flags & PART_CALLER_IDS ||
        id_map_get(&load->details->ids.spaces[TARC_SPACE_LOCATION], id, &id))
        return id;
    return TARC_NO_LOCATION;
}

static tarc_status take_offset(const loader *load, uint64_t location, const uint64_t *fields)
{
    location_offset offset = {catalog_location(load, location), {fields[0], fields[1]}};
    return ARRAY_PUSH(load->part->offsets, offset) ? TARC_OK : fail_memory();
}

static bool is_omitted(const loader *load, const tarc_definition *definition)
{
    return load->summary->is_outline && outline_omits(&load->choice, definition);
}

static tarc_status take_declaration(loader *load, const record *item,
                                    const tarc_definition *definition)
{
    bool local = item->flags & RECORD_LOCAL;
    if (load->part && !local)
        load->part->covers.holds |= HOLDS_DECLARATIONS;
    if (load->part && local && item->kind == TARC_DEFINITION_CLOCK_OFFSET)
        TRY(take_offset(load, item->location, definition->fields));
    if (!load->only_details)
        return TARC_OK;
    if (!local && is_omitted(load, definition)) {
        load->details->omitted++;
        return TARC_OK;
    }
    definition_table *table = local ? &load->details->local : &load->details->declared;
    tarc_definition original = {0};
    bool shared = local && item->flags & RECORD_KEYED;
    if (shared && item->flags & RECORD_REPEATED) {
        uint64_t index;
        /* Then it is lost with its originals, whose frames have been reported. */
        if (!key_map_get(&load->originals, item->key, &index))
            return TARC_OK;
        original = table->entries.at[index].definition;
        if (original.kind != item->kind)
            return fail_malformed(item);
    }
    TRY(table_append(table, definition));
    table_entry *entry = &table->entries.at[table->entries.count - 1];
    entry->key.low = item->location;
    if (original.kind != 0) {
        entry->definition.items = original.items;
        entry->definition.item_count = original.item_count;
    } else if (shared) {
        NEED(key_map_put(&load->originals, item->key, table->entries.count - 1));
    }
    return TARC_OK;
}

static tarc_status take_definition(loader *load, const record *item)
{
    tarc_definition definition;
    if (!builtin_kinds[item->kind])
        return record_skip_unknown(item);
    if (!record_to_definition(item, &definition))
        return fail_malformed(item);
    if (item->flags & (RECORD_DECLARED | RECORD_LOCAL))
        return take_declaration(load, item, &definition);
    if (is_omitted(load, &definition))
        return TARC_OK;
    TRY(definition_translate(&definition, &load->details->ids, &load->scratch));
    return table_adopt(&load->summary->definitions, &load->scratch.definition,
                       instance_key(item->key, load->instance), &load->details->ids);
}

tarc_status catalog_set_property(catalog *summary, const char *name, const char *value)
{
    tarc_key key = tarc_key_derive((tarc_key){0}, name, strlen(name));
    uint64_t index = summary->properties.count;
    if (!key_map_get(&summary->property_by_name, key, &index)) {
        tarc_property property = {arena_text(&summary->memory, name), ""};
        if (!property.name || !ARRAY_PUSH(summary->properties, property) ||
            !key_map_put(&summary->property_by_name, key, index))
            return fail_memory();
    }
    if (strcmp(summary->properties.at[index].value, value) == 0)
        return TARC_OK;
    if (!(value = arena_text(&summary->memory, value)))
        return fail_memory();
    summary->properties.at[index].value = value;
    return TARC_OK;
}

static bool read_part_statement(const record *item, part_statement *statement)
{
    statement_read(item, statement, sizeof *statement);
    return item->kind == STATEMENT_PART && statement->size <= TARC_MAX_RANKS &&
           statement->rank < (statement->size > 0 ? statement->size : 1) &&
           statement->ticks_per_second > 0;
}

static tarc_status take_part(loader *load, const record *item)
{
    catalog *summary = load->summary;
    part_statement statement;
    if (!read_part_statement(item, &statement) ||
        (load->from_journal && !same_key(statement.id, load->part->statement.id)))
        return fail_malformed(item);
    if (load->from_journal && load->part->stated) {
        load->part->statement = statement;
        return TARC_OK;
    }
    const char *host = arena_text(&summary->memory, record_text(item, 0));
    if (!host || (!load->from_journal && !ARRAY_PUSH(summary->parts, (part_entry){0})))
        return fail_memory();
    load->part = &summary->parts.at[summary->parts.count - 1];
    load->part->statement = statement;
    load->part->host = host;
    load->part->stated = true;
    return TARC_OK;
}

static tarc_status take_stream(loader *load, const record *item)
{
    part_entry *part = load->part;
    stream_statement start;
    statement_read(item, &start, sizeof start);
    if (start.stream >= UNUSED_BUFFER ||
        (part->streams.count > 0 &&
         start.stream <= part->streams.at[part->streams.count - 1].number))
        return fail_malformed(item);
    stream_entry stream = {.number = (uint32_t)start.stream,
                           .location = catalog_location(load, start.location)};
    return ARRAY_PUSH(part->streams, stream) ? TARC_OK : fail_memory();
}

static void take_stream_location(const loader *load, const record *item)
{
    stream_statement later;
    statement_read(item, &later, sizeof later);
    stream_entry *stream = part_find_stream(load->part, later.stream);
    if (stream)
        stream->location = catalog_location(load, later.location);
}

/* One whose start was lost to damage is found again by its file. */
static void take_stream_end(const part_entry *part, const record *item)
{
    stream_end_statement end;
    statement_read(item, &end, sizeof end);
    stream_entry *stream = part_find_stream(part, end.stream);
    if (stream) {
        stream->end = end;
        stream->closed = true;
    }
}

static tarc_status take_point(clock_points *points, const record *item)
{
    clock_point point;
    statement_read(item, &point, sizeof point);
    if (points->count > 0 && point.time <= points->at[points->count - 1].time)
        return TARC_OK;
    /* Calibration is a straight line, which its two ends give best. */
    if (item->kind == STATEMENT_CALIBRATION && points->count == 2)
        points->count--;
    return ARRAY_PUSH(*points, point) ? TARC_OK : fail_memory();
}

static tarc_status take_part_statement(loader *load, const record *item)
{
    part_entry *part = load->part;
    switch (item->kind) {
    case STATEMENT_STREAM:
        return take_stream(load, item);
    case STATEMENT_STREAM_LOCATION:
        take_stream_location(load, item);
        return TARC_OK;
    case STATEMENT_STREAM_END:
        take_stream_end(part, item);
        return TARC_OK;
    case STATEMENT_CALIBRATION:
        return take_point(&part->calibration, item);
    case STATEMENT_SYNC:
        return take_point(&part->sync, item);
    case STATEMENT_SHIFT:
        statement_read(item, &part->shift, sizeof part->shift);
        part->shifted = true;
        return TARC_OK;
    case STATEMENT_PART_END:
        statement_read(item, &part->dropped, sizeof part->dropped);
        part->ended = true;
        return TARC_OK;
    case STATEMENT_COVERS:
        if (!load->from_journal)
            statement_read(item, &part->covers, sizeof part->covers);
        return TARC_OK;
    default:
        return record_skip_unknown(item);
    }
}

static tarc_status take_record(void *context, const record *item)
{
    loader *load = context;
    if (item->kind < TARC_KIND_LIMIT)
        return take_definition(load, item);
    if (load->only_details)
        return TARC_OK;
    if (item->kind == STATEMENT_PROPERTY)
        return catalog_set_property(load->summary, record_text(item, 0), record_text(item, 1));
    if (item->kind == STATEMENT_PART)
        return take_part(load, item);
    return load->part ? take_part_statement(load, item) : record_skip_unknown(item);
}

static tarc_status run(loader load, const bytes *records)
{
    part_details unwanted = {0};
    load.only_details = load.details != NULL;
    if (!load.details)
        load.details = &unwanted;
    tarc_status status = load.summary->is_outline
                             ? outline_choose(&load.choice, &load.summary->tally, records)
                             : TARC_OK;
    if (status == TARC_OK)
        status = records_parse(records->data, records->size, take_record, &load);
    outline_choice_free(&load.choice);
    free(load.scratch.values.at);
    key_map_free(&load.originals);
    part_details_free(&unwanted);
    return status;
}

tarc_status catalog_add_journal(catalog *summary, const part_place *place, uint64_t instance,
                                const journal_contents *journal)
{
    part_entry part = {.statement.id = place->id,
                       .covers = {place->shard, journal->file_size, 0, instance},
                       .host = ""};
    if (!ARRAY_PUSH(summary->parts, part))
        return fail_memory();
    return run((loader){.summary = summary,
                        .instance = instance,
                        .from_journal = true,
                        .part = &summary->parts.at[summary->parts.count - 1]},
               &journal->records);
}

tarc_status catalog_read_details(catalog *summary, uint64_t instance, const bytes *records,
                                 part_details *details)
{
    return run((loader){.summary = summary, .details = details, .instance = instance}, records);
}

tarc_status catalog_add_records(catalog *summary, const bytes *records)
{
    return run((loader){.summary = summary}, records);
}

static tarc_status survey_record(void *context, const record *item)
{
    journal_survey *survey = context;
    part_statement statement;
    if (item->kind == STATEMENT_PART && read_part_statement(item, &statement)) {
        survey->statement = statement;
        survey->stated = true;
    }
    survey->open_streams += (item->kind == STATEMENT_STREAM) - (item->kind == STATEMENT_STREAM_END);
    survey->ended |= item->kind == STATEMENT_PART_END;
    return TARC_OK;
}

tarc_status journal_take_survey(const bytes *records, journal_survey *survey)
{
    *survey = (journal_survey){0};
    return records_parse(records->data, records->size, survey_record, survey);
}
