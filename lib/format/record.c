#include "format/record.h"

#include "format/packing.h"
#include "schema/descriptors.h"

#include <inttypes.h>
#include <stdlib.h>

enum { KNOWN_FLAGS = 31, MAX_RECORD_TEXT = 4 * TARC_MAX_TEXT_BYTES };

void record_put(bytes *output, const record *item)
{
    bytes_put_varint(output, item->kind);
    bytes_put_varint(output, item->flags);
    if (item->flags & RECORD_KEYED)
        bytes_append(output, &item->key, sizeof item->key);
    if (item->flags & RECORD_LOCAL)
        bytes_put_varint(output, item->location);
    bytes_put_varint(output, item->value_count + item->item_value_count);
    for (size_t i = 0; i < item->value_count; i++)
        bytes_put_varint(output, item->values[i]);
    for (size_t i = 0; i < item->item_value_count; i++)
        bytes_put_varint(output, item->items[i]);
    bytes_put_varint(output, item->text_size);
    bytes_append(output, item->text, item->text_size);
}

record record_of_definition(const tarc_definition *definition, uint32_t flags)
{
    const tarc_kind *kind = tarc_kind_of(definition->kind);
    return (record){
        .kind = definition->kind,
        .flags = flags | (kind->flags & TARC_KIND_REQUIRED ? RECORD_REQUIRED : 0),
        .values = definition->fields,
        .value_count = kind->field_count,
        .items = definition->items,
        .item_value_count = (size_t)definition->item_count * kind->item_width,
        .text = definition->text,
        .text_size = kind->flags & TARC_KIND_TEXT ? strlen(definition->text) + 1 : 0,
    };
}

bool record_to_definition(const record *item, tarc_definition *definition)
{
    const tarc_kind *kind = tarc_kind_of(item->kind);
    if (!kind || kind->flags & TARC_KIND_EVENT ||
        !kind_fits(kind, item->value_count, &definition->item_count))
        return false;
    definition->kind = item->kind;
    definition->fields = item->values;
    definition->items = item->values + kind->field_count;
    definition->text = kind->flags & TARC_KIND_TEXT ? record_text(item, 0) : NULL;
    return true;
}

const char *record_text(const record *item, size_t index)
{
    size_t offset = 0;
    for (; index > 0 && offset < item->text_size; index--)
        offset += strlen(item->text + offset) + 1;
    return offset < item->text_size ? item->text + offset : "";
}

tarc_status record_skip_unknown(const record *item)
{
    if (!(item->flags & RECORD_REQUIRED))
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_VERSION, 0,
                          "the archive has records of kind %u, which need a newer tarc",
                          item->kind);
}

typedef ARRAY(uint64_t) value_array;

static tarc_status parse_one(span *input, record *item, value_array *values)
{
    *item = (record){.kind = (uint32_t)span_count(input, UINT32_MAX)};
    item->flags = (uint32_t)span_count(input, KNOWN_FLAGS);
    const uint8_t *key = item->flags & RECORD_KEYED ? span_take(input, sizeof item->key) : NULL;
    if (key)
        memcpy(&item->key, key, sizeof item->key);
    if (item->flags & RECORD_LOCAL)
        item->location = span_varint(input);
    item->value_count = span_count(input, TARC_MAX_DEFINITION_VALUES);
    if (item->value_count > input->left)
        item->value_count = span_fail(input);
    if (!ARRAY_RESERVE(*values, item->value_count + 1))
        return fail_memory();
    for (size_t i = 0; i < item->value_count; i++)
        values->at[i] = span_varint(input);
    item->values = values->at;
    item->text_size = span_count(input, MAX_RECORD_TEXT);
    item->text = (const char *)span_take(input, item->text_size);
    if (input->failed || (item->text_size > 0 && item->text[item->text_size - 1] != '\0'))
        return tarc_set_error(TARC_ERROR_DAMAGED, 0, "a record is malformed");
    return TARC_OK;
}

tarc_status records_parse(const void *data, size_t size, record_visitor *visit, void *context)
{
    span input = {data, size, false};
    value_array values = {0};
    tarc_status status = TARC_OK;
    while (status == TARC_OK && input.left > 0) {
        record item;
        status = parse_one(&input, &item, &values);
        if (status == TARC_OK)
            status = visit(context, &item);
    }
    free(values.at);
    return status;
}

tarc_status records_to_frame(bytes *output, const void *data, size_t size, ZSTD_CCtx *zstd,
                             frame_header *header, uint64_t seed)
{
    size_t start = frame_begin(output);
    ZSTD_CCtx *own = zstd ? NULL : zstd_new_compressor();
    zstd_append(zstd ? zstd : own, QUICK_LEVEL, data, size, output);
    ZSTD_freeCCtx(own);
    header->type = FRAME_RECORDS;
    header->stream = JOURNAL_STREAM;
    return frame_end(output, start, header, seed);
}

static tarc_status unpack(const bytes *payload, ZSTD_DCtx *zstd, bytes *records)
{
    unsigned long long size = ZSTD_getFrameContentSize(payload->data, payload->size);
    if (size > MAX_FRAME_PAYLOAD)
        return TARC_ERROR_DAMAGED;
    uint8_t *room = bytes_room(records, size);
    ZSTD_DCtx *own = room && !zstd ? zstd_new_decompressor() : NULL;
    if (!room || !(zstd || own))
        return fail_memory();
    size_t unpacked =
        ZSTD_decompressDCtx(zstd ? zstd : own, room, size, payload->data, payload->size);
    ZSTD_freeDCtx(own);
    if (unpacked != size)
        return TARC_ERROR_DAMAGED;
    records->size = size;
    return TARC_OK;
}

tarc_status records_check_size(const input_file *file, size_t size)
{
    enum { GREATEST_RATIO = 1024 };
    if (size <= MAX_FRAME_PAYLOAD || (size - MAX_FRAME_PAYLOAD) / GREATEST_RATIO <= file->size)
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_LIMIT, 0, "'%s' unpacks to more than %d times its size",
                          file->name.text, GREATEST_RATIO);
}

tarc_status records_from_frame(const frame_file *frames, uint64_t offset,
                               const frame_header *header, ZSTD_DCtx *zstd, bytes *records)
{
    bytes payload = {0};
    bytes_clear(records);
    tarc_status status = frame_read_payload(frames, offset, header, &payload);
    if (status == TARC_OK && (status = unpack(&payload, zstd, records)) == TARC_ERROR_DAMAGED)
        tarc_set_error(status, 0, "'%s': the frame at byte %" PRIu64 " cannot be decompressed",
                       frames->file.name.text, offset);
    bytes_free(&payload);
    return status;
}
