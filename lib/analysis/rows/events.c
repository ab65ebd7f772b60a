/* The rows of "events": all with the fields that most kinds share, or one kind with its own. */
#include "analysis/rows/table.h"

#include <tarc/records.h>

enum { PLACE, TIME, KIND, FIRST_FIELD };
enum { REGION = FIRST_FIELD, PEER, COMMUNICATOR, TAG, BYTES };

static const char *name_kind(sheet *self, const column *column, uint64_t number)
{
    (void)column;
    const tarc_kind *kind = tarc_reader_kind(self->analysis->reader, (uint32_t)number);
    return kind ? kind->name : NULL;
}

static const column leading_columns[] = {
    PLACE_COLUMNS("", PLACE),
    {{"time", TARC_ARRAY_DOUBLE}, TIME, .form = MOMENT},
    {{"kind", TARC_ARRAY_NAME}, KIND, .name_of = name_kind},
};

static const column shared_columns[] = {
    {{"region", TARC_ARRAY_NAME}, REGION, .name_of = name_region},
    {{"peer", TARC_ARRAY_INT32}, PEER, .form = RANK_OF},
    {{"communicator", TARC_ARRAY_NAME}, COMMUNICATOR, .name_of = name_communicator},
    {{"tag", TARC_ARRAY_INT32}, .cell = TAG},
    {{"bytes", TARC_ARRAY_INT64}, .cell = BYTES},
};

static column column_for(const tarc_field *field, unsigned cell)
{
    column made = {{field->name, TARC_ARRAY_INT64}, cell, .name_of = name_field, .field = field};
    if (field->type == TARC_FIELD_REFERENCE || field->type == TARC_FIELD_ENUM)
        made.shown.type = TARC_ARRAY_NAME;
    if (field->type == TARC_FIELD_F64 || field->type == TARC_FIELD_TIME)
        made.shown.type = TARC_ARRAY_DOUBLE;
    if (field->type == TARC_FIELD_TIME)
        made.form = MOMENT;
    return made;
}

static tarc_status lay_out(row_maker *maker)
{
    TRY(ADD_COLUMNS(maker, leading_columns));
    if (!maker->kind)
        return ADD_COLUMNS(maker, shared_columns);
    for (unsigned i = 0; i < maker->kind->field_count; i++) {
        column own = column_for(&maker->kind->fields[i], FIRST_FIELD + i);
        TRY(sheet_add_columns(&maker->sheet, &own, 1));
    }
    return TARC_OK;
}

static tarc_status feed_own_fields(row_maker *maker, const tarc_place *place,
                                   const tarc_event *event)
{
    if (event->kind != maker->kind->number)
        return TARC_OK;
    TRY(ADD_ROW(&maker->sheet, (uintptr_t)place, event->time, event->kind));
    for (size_t i = 0; i < maker->kind->field_count; i++) {
        bool is_none =
            maker->kind->fields[i].type == TARC_FIELD_U32 && event->fields[i] == UINT32_MAX;
        TRY(ADD_ROW(&maker->sheet, is_none ? NOTHING : event->fields[i]));
    }
    return TARC_OK;
}

/* Which field of a kind is which, counted from 1. */
typedef union roles {
    struct {
        uint8_t region, context, peer, communicator, tag, bytes;
    };
    uint64_t all;
} roles;

static bool is_among(const tarc_field *field, const char *const *names)
{
    while (*names && strcmp(*names, field->name) != 0)
        names++;
    return *names;
}

static roles roles_of(const tarc_kind *kind)
{
    static const char *const peers[] = {"receiver", "sender", "peer", NULL};
    static const char *const tags[] = {"msg_tag", "tag", NULL};
    static const char *const sizes[] = {"msg_length", "size_sent",    "bytes",
                                        "bytes_sent", "bytes_result", NULL};
    roles found = {.all = 0};
    for (uint8_t i = 1; kind && i <= kind->field_count && i < UINT8_MAX; i++) {
        const tarc_field *field = &kind->fields[i - 1];
        found.region = field->space == TARC_SPACE_REGION ? i : found.region;
        found.context = field->space == TARC_SPACE_CALLING_CONTEXT ? i : found.context;
        found.communicator = field->space == TARC_SPACE_COMM ? i : found.communicator;
        found.peer = is_among(field, peers) ? i : found.peer;
        found.tag = is_among(field, tags) ? i : found.tag;
        found.bytes = is_among(field, sizes) ? i : found.bytes;
    }
    return found;
}

static uint64_t field_of(const tarc_event *event, uint8_t role)
{
    return role ? event->fields[role - 1] : NOTHING;
}

static uint64_t region_in(const tarc_reader *reader, const tarc_event *event, roles has)
{
    const tarc_definition *context =
        has.context
            ? tarc_reader_find(reader, TARC_SPACE_CALLING_CONTEXT, field_of(event, has.context))
            : NULL;
    uint64_t region =
        context ? tarc_as_calling_context(context).region : field_of(event, has.region);
    return region == TARC_NO_ID ? NOTHING : region;
}

static tarc_status feed(row_maker *maker, const tarc_place *place, const tarc_event *event)
{
    if (maker->kind)
        return feed_own_fields(maker, place, event);
    const tarc_analysis *analysis = maker->sheet.analysis;
    map_entry *known = key_map_find(&maker->known, (tarc_key){event->kind, 0});
    if (!known) {
        NEED(known = key_map_insert(&maker->known, (tarc_key){event->kind, 0}));
        known->number = roles_of(tarc_reader_kind(analysis->reader, event->kind)).all;
    }
    roles has = {.all = known->number};
    uint64_t communicator = field_of(event, has.communicator), bytes = field_of(event, has.bytes);
    const tarc_place *peer = has.peer ? peer_of(analysis, place, (tarc_id)communicator,
                                                (uint32_t)field_of(event, has.peer))
                                      : NULL;
    return ADD_ROW(&maker->sheet, (uintptr_t)place, event->time, event->kind,
                   region_in(analysis->reader, event, has), (uintptr_t)peer, communicator,
                   field_of(event, has.tag), bytes == NOTHING ? 0 : bytes);
}

const row_table event_rows = {"events", lay_out, .feed = feed, .needs = ONE_EVENT};
