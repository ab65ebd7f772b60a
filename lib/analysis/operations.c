#include "analysis/operations.h"

/* An operation is forgotten when twice as many later ones are still open. */
enum { MOST_BEGUN = 1 << 17, MOST_PARENTS = 8, MODE_BITS = 2 };

const char *file_of_handle(const tarc_reader *reader, tarc_id id)
{
    const tarc_definition *handle;
    for (int i = 0;
         i < MOST_PARENTS && (handle = tarc_reader_find(reader, TARC_SPACE_IO_HANDLE, id)); i++) {
        const char *name =
            tarc_reader_name(reader, TARC_SPACE_IO_FILE, tarc_as_io_handle(handle).file);
        if ((name && *name) ||
            ((name = tarc_reader_name(reader, TARC_SPACE_IO_HANDLE, id)) && *name))
            return name;
        id = tarc_as_io_handle(handle).parent;
    }
    return "(no name)";
}

const char *interface_of_handle(const tarc_reader *reader, tarc_id id)
{
    const tarc_definition *handle = tarc_reader_find(reader, TARC_SPACE_IO_HANDLE, id);
    const tarc_definition *paradigm = handle
                                          ? tarc_reader_find(reader, TARC_SPACE_IO_PARADIGM,
                                                             tarc_as_io_handle(handle).io_paradigm)
                                          : NULL;
    return paradigm ? tarc_reader_name(reader, TARC_SPACE_STRING,
                                       tarc_as_io_paradigm(paradigm).identification)
                    : NULL;
}

/* Any thread may complete an operation, but some tracers count ids for each. So one that is open
 * on another thread is filed under the location. */
static tarc_key key_of(const tarc_place *place, const tarc_event *event, uint64_t id,
                       bool of_location)
{
    uint64_t owner = of_location ? (uint64_t)1 << 31 | place->index : place->process;
    return (tarc_key){owner << 32 | (tarc_id)event->fields[0], id};
}

static tarc_status begin_operation(operations *self, const tarc_place *place,
                                   const tarc_event *event)
{
    if (self->begun[0].count == MOST_BEGUN) {
        key_map_free(&self->begun[1]);
        self->begun[1] = self->begun[0];
        self->begun[0] = (key_map){0};
    }
    tarc_io_operation_begin_fields fields = tarc_as_io_operation_begin(event);
    tarc_key key = key_of(place, event, fields.matching_id, false);
    if (key_map_find(&self->begun[0], key))
        key = key_of(place, event, fields.matching_id, true);
    uint64_t mode =
        fields.mode < TARC_IO_OPERATION_MODE_FLUSH ? fields.mode : TARC_IO_OPERATION_MODE_FLUSH;
    NEED(key_map_put(&self->begun[0], key, event->time << MODE_BITS | mode));
    return TARC_OK;
}

/* Gives the low bits of its time, above its mode. */
static bool take_begun(operations *self, const tarc_place *place, const tarc_event *event,
                       uint64_t id, uint64_t *begun)
{
    for (int attempt = 0; attempt < 4; attempt++) {
        key_map *map = &self->begun[attempt / 2];
        map_entry *entry = key_map_find(map, key_of(place, event, id, attempt % 2 == 0));
        if (entry) {
            *begun = entry->number;
            key_map_remove(map, entry);
            return true;
        }
    }
    return false;
}

tarc_status operations_feed(operations *self, const tarc_place *place, const tarc_event *event,
                            operation_callback *take, void *context)
{
    uint64_t begun;
    if (event->kind == TARC_EVENT_IO_OPERATION_BEGIN)
        return begin_operation(self, place, event);
    if (event->kind == TARC_EVENT_IO_OPERATION_CANCELLED)
        take_begun(self, place, event, tarc_as_io_operation_cancelled(event).matching_id, &begun);
    if (event->kind != TARC_EVENT_IO_OPERATION_COMPLETE)
        return TARC_OK;
    tarc_io_operation_complete_fields fields = tarc_as_io_operation_complete(event);
    if (!take_begun(self, place, event, fields.matching_id, &begun))
        return TARC_OK;
    uint64_t mode = begun % (1 << MODE_BITS);
    int64_t lasted = (int64_t)((event->time << MODE_BITS) - (begun - mode)) / (1 << MODE_BITS);
    bool failed = fields.bytes_result == UINT64_MAX;
    return take(context,
                &(tarc_io_operation){.place = place,
                                     .begin = event->time - (lasted > 0 ? (uint64_t)lasted : 0),
                                     .end = event->time,
                                     .bytes = failed ? 0 : fields.bytes_result,
                                     .handle = fields.handle,
                                     .mode = (uint32_t)mode});
}

void operations_free(operations *self)
{
    key_map_free(&self->begun[0]);
    key_map_free(&self->begun[1]);
}
