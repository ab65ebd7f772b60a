#include "format/anchor.h"

#include "base/host.h"
#include "schema/descriptors.h"

#include <unistd.h>
#include <xxhash.h>

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* tells a newer version from a damaged one */
} preamble;

static const char MAGIC[8] = "\x89tarc\r\n\x1a";

enum { MAX_ANCHOR_BYTES = 16 << 20 };

/* The values of a KIND statement. A type and a space follow for each field. */
enum { KIND_NUMBER, KIND_FLAGS, KIND_SPACE, KIND_FIELDS, KIND_WIDTH, KIND_MAX_ITEMS, KIND_VALUES };

static uint32_t preamble_checksum(const preamble *start)
{
    return (uint32_t)XXH3_64bits(start, offsetof(preamble, checksum));
}

static void put_kind(bytes *records, const tarc_kind *kind)
{
    uint64_t values[KIND_VALUES + 2 * MAX_KIND_FIELDS] = {kind->number,     kind->flags,
                                                          kind->space,      kind->field_count,
                                                          kind->item_width, kind->max_items};
    const char *names[1 + MAX_KIND_FIELDS] = {kind->name};
    size_t count = kind->field_count + kind->item_width;
    for (size_t i = 0; i < count; i++) {
        values[KIND_VALUES + 2 * i] = kind->fields[i].type;
        values[KIND_VALUES + 2 * i + 1] = kind->fields[i].space;
        names[1 + i] = kind->fields[i].name;
    }
    record item = {
        .kind = STATEMENT_KIND, .values = values, .value_count = KIND_VALUES + 2 * count};
    statement_put(records, item, names, 1 + count);
}

static tarc_status keep_texts(anchor *head, const char *creator, const char *job, const char *host)
{
    head->creator = arena_text(&head->memory, creator);
    head->job = arena_text(&head->memory, job);
    head->host = arena_text(&head->memory, host);
    return head->creator && head->job && head->host ? TARC_OK : fail_memory();
}

tarc_status anchor_make(anchor *head, const char *creator, const char *job, uint64_t flags)
{
    char host[HOST_NAME_BYTES];
    host_name(host);
    *head = (anchor){.statement = {random_uuid(), flags, clock_realtime(), (uint64_t)getpid()},
                     .version = TARC_FORMAT_VERSION};
    TRY(keep_texts(head, creator, job, host));

    preamble start = {.version = TARC_FORMAT_VERSION};
    memcpy(start.magic, MAGIC, sizeof MAGIC);
    start.checksum = preamble_checksum(&start);
    bytes_append(&head->stored, &start, sizeof start);

    bytes records = {0};
    statement_put(&records, STATEMENT(STATEMENT_ARCHIVE, &head->statement),
                  (const char *[]){creator, job, host}, 3);
    for (uint32_t number = 0; number < TARC_KIND_LIMIT; number++)
        if (builtin_kinds[number])
            put_kind(&records, builtin_kinds[number]);
    tarc_status status = bytes_status(&records);
    if (status == TARC_OK)
        status = records_to_frame(&head->stored, records.data, records.size, NULL,
                                  &(frame_header){.previous_offset = NO_OFFSET}, 0);
    bytes_free(&records);
    return status;
}

static tarc_status copy_fields(anchor *head, const record *item, tarc_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t type = item->values[KIND_VALUES + 2 * i];
        uint64_t space = item->values[KIND_VALUES + 2 * i + 1];
        /* What this library cannot interpret is shown as a number. */
        bool known = type == TARC_FIELD_REFERENCE ? space < SPACE_COUNT : type <= TARC_FIELD_NUMBER;
        fields[i] = (tarc_field){
            arena_text(&head->memory, record_text(item, 1 + i)),
            known ? (tarc_field_type)type : TARC_FIELD_U64,
            known && type == TARC_FIELD_REFERENCE ? (tarc_space)space : TARC_SPACE_NONE, NULL};
        if (!fields[i].name)
            return fail_memory();
    }
    return TARC_OK;
}

/* Only newer events need their descriptors: a newer definition is skipped, or stops the reader. */
static tarc_status take_kind(anchor *head, const record *item)
{
    const uint64_t *values = item->values;
    if (item->value_count < KIND_VALUES || values[KIND_NUMBER] >= TARC_KIND_LIMIT ||
        values[KIND_FIELDS] > MAX_KIND_FIELDS || values[KIND_WIDTH] > MAX_KIND_FIELDS ||
        item->value_count < KIND_VALUES + 2 * (values[KIND_FIELDS] + values[KIND_WIDTH]))
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "a record descriptor is malformed");
    if (builtin_kinds[values[KIND_NUMBER]] || !(values[KIND_FLAGS] & TARC_KIND_EVENT))
        return TARC_OK;
    size_t table_size = TARC_KIND_LIMIT * sizeof(tarc_kind *);
    if (!head->newer_kinds && (head->newer_kinds = arena_take(&head->memory, table_size)))
        memset(head->newer_kinds, 0, table_size);
    size_t count = values[KIND_FIELDS] + values[KIND_WIDTH];
    tarc_kind *kind = arena_take(&head->memory, sizeof *kind);
    tarc_field *fields = arena_take(&head->memory, count * sizeof *fields);
    const char *name = arena_text(&head->memory, record_text(item, 0));
    if (!head->newer_kinds || !kind || !fields || !name)
        return fail_memory();
    TRY(copy_fields(head, item, fields, count));
    *kind = (tarc_kind){name,
                        (uint32_t)values[KIND_NUMBER],
                        (uint32_t)values[KIND_FLAGS] | TARC_KIND_NOT_OTF2,
                        TARC_SPACE_NONE,
                        (uint32_t)values[KIND_FIELDS],
                        (uint32_t)values[KIND_WIDTH],
                        (uint32_t)values[KIND_MAX_ITEMS],
                        fields};
    head->newer_kinds[kind->number] = kind;
    return TARC_OK;
}

static tarc_status take_record(void *context, const record *item)
{
    anchor *head = context;
    if (item->kind == STATEMENT_KIND)
        return take_kind(head, item);
    if (item->kind != STATEMENT_ARCHIVE)
        return record_skip_unknown(item);
    statement_read(item, &head->statement, sizeof head->statement);
    return keep_texts(head, record_text(item, 0), record_text(item, 1), record_text(item, 2));
}

static tarc_status check_preamble(const input_file *file, const char *archive, uint32_t *version)
{
    preamble start = {0};
    if (file->size >= sizeof start)
        TRY(input_read(file, &start, sizeof start, 0));
    if (memcmp(start.magic, MAGIC, sizeof MAGIC) != 0)
        return tarc_set_error(TARC_ERROR_NOT_ARCHIVE, 0, "'%s' was not written by tarc",
                              file->name.text);
    if (start.checksum != preamble_checksum(&start) || start.version == 0)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' has a damaged version number",
                              file->name.text);
    if (start.version > TARC_FORMAT_VERSION)
        return tarc_set_error(TARC_ERROR_VERSION, 0,
                              "'%s' has format version %u, which is newer than this tarc reads "
                              "(%d): use a later release",
                              archive, start.version, TARC_FORMAT_VERSION);
    *version = start.version;
    return TARC_OK;
}

static tarc_status parse_anchor(anchor *head, const frame_file *frames, bytes *records)
{
    frame_header header;
    TRY(frame_read_header(frames, sizeof(preamble), &header));
    if (header.payload_size <= MAX_ANCHOR_BYTES) {
        TRY(records_from_frame(frames, sizeof(preamble), &header, NULL, records));
        if (records->size <= MAX_ANCHOR_BYTES)
            TRY(records_parse(records->data, records->size, take_record, head));
    }
    if (!head->creator)
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "'%s' names no archive",
                              frames->file.name.text);
    size_t size = sizeof(preamble) + frame_size(&header);
    uint8_t *room = bytes_room(&head->stored, size);
    if (!room)
        return fail_memory();
    head->stored.size = size;
    return input_read(&frames->file, room, size, 0);
}

tarc_status anchor_read(anchor *head, const frame_file *frames, const char *archive)
{
    TRY(check_preamble(&frames->file, archive, &head->version));
    bytes records = {0};
    tarc_status status = parse_anchor(head, frames, &records);
    bytes_free(&records);
    return status;
}

void anchor_free(anchor *head)
{
    bytes_free(&head->stored);
    arena_free(&head->memory);
    *head = (anchor){0};
}
