#include "analysis/stats/files.h"

#include <string.h>

/* An operation is forgotten when twice as many later ones are still open. */
enum { MOST_BEGUN = 1 << 17, MOST_PARENTS = 8, MODE_BITS = 2 };

/* NULL if memory ran out. Valid until the next call. */
static file_use *use_named(file_uses *self, const char *file, const char *interface)
{
    tarc_key key = tarc_key_derive((tarc_key){0}, file, strlen(file));
    map_entry *entry = key_map_insert(
        &self->by_name, interface ? tarc_key_derive(key, interface, strlen(interface)) : key);
    if (entry && entry->number == 0 &&
        ARRAY_PUSH(self->rows, (file_use){.file = file, .interface = interface}))
        entry->number = self->rows.count;
    return entry && entry->number ? &self->rows.at[entry->number - 1] : NULL;
}

/* A handle without a file, such as standard output, goes by its own name. */
static const char *file_name(const tarc_reader *reader, tarc_id id)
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

static const char *interface_name(const tarc_reader *reader, tarc_id id)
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

static file_use *use_of(file_uses *self, tarc_id handle)
{
    map_entry *entry = key_map_insert(&self->by_handle, (tarc_key){handle, 0});
    if (!entry || entry->number > 0)
        return entry ? &self->rows.at[entry->number - 1] : NULL;
    const tarc_reader *reader = self->analysis->reader;
    file_use *use = use_named(self, file_name(reader, handle), interface_name(reader, handle));
    entry->number = use ? (size_t)(use - self->rows.at) + 1 : 0;
    return use;
}

/* Any thread may complete an operation, but some tracers count ids for each. So one that is open
 * on another thread is filed under the location. */
static tarc_key key_of(const tarc_place *place, const tarc_event *event, uint64_t id,
                       bool of_location)
{
    uint64_t owner = of_location ? (uint64_t)1 << 31 | place->index : place->process;
    return (tarc_key){owner << 32 | (tarc_id)event->fields[0], id};
}

static tarc_status begin_operation(file_uses *self, const tarc_place *place,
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
static bool take_begun(file_uses *self, const tarc_place *place, const tarc_event *event,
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

static void add_bytes(uint64_t *sum, uint64_t bytes)
{
    if (__builtin_add_overflow(*sum, bytes, sum))
        *sum = UINT64_MAX;
}

static tarc_status complete_operation(file_uses *self, const tarc_place *place,
                                      const tarc_event *event)
{
    tarc_io_operation_complete_fields fields = tarc_as_io_operation_complete(event);
    uint64_t begun;
    if (!take_begun(self, place, event, fields.matching_id, &begun) ||
        !is_counted_in(self->analysis, place, event->time, event->time))
        return TARC_OK;
    file_use *use = use_of(self, fields.handle);
    NEED(use);
    uint64_t mode = begun % (1 << MODE_BITS);
    int64_t lasted = (int64_t)((event->time << MODE_BITS) - (begun - mode)) / (1 << MODE_BITS);
    uint64_t ticks = lasted > 0 ? (uint64_t)lasted : 0;
    /* A call that failed has -1. */
    uint64_t bytes = fields.bytes_result == UINT64_MAX ? 0 : fields.bytes_result;
    use->operations++;
    use->ticks += (double)ticks;
    raise_peak(&use->longest, (peak){(double)ticks, event->time - ticks, place});
    if (mode == TARC_IO_OPERATION_MODE_FLUSH)
        return TARC_OK;
    bool reads = mode == TARC_IO_OPERATION_MODE_READ;
    ++*(reads ? &use->reads : &use->writes);
    add_bytes(reads ? &use->read_bytes : &use->written_bytes, bytes);
    *(reads ? &use->read_ticks : &use->write_ticks) += (double)ticks;
    return TARC_OK;
}

tarc_status files_feed(file_uses *self, const tarc_place *place, const tarc_event *event)
{
    uint64_t unused;
    if (event->kind == TARC_EVENT_IO_OPERATION_BEGIN)
        return begin_operation(self, place, event);
    if (event->kind == TARC_EVENT_IO_OPERATION_COMPLETE)
        return complete_operation(self, place, event);
    if (event->kind == TARC_EVENT_IO_OPERATION_CANCELLED)
        take_begun(self, place, event, tarc_as_io_operation_cancelled(event).matching_id, &unused);
    if (event->kind != TARC_EVENT_IO_CREATE_HANDLE ||
        !is_counted_in(self->analysis, place, event->time, event->time))
        return TARC_OK;
    file_use *use = use_of(self, (tarc_id)event->fields[0]);
    NEED(use);
    use->opens++;
    return TARC_OK;
}

tarc_status files_add(file_uses *self, const file_uses *part)
{
    for (size_t i = 0; i < part->rows.count; i++) {
        const file_use *own = &part->rows.at[i];
        file_use *sum = use_named(self, own->file, own->interface);
        NEED(sum);
        sum->opens += own->opens;
        sum->operations += own->operations;
        sum->reads += own->reads;
        sum->writes += own->writes;
        add_bytes(&sum->read_bytes, own->read_bytes);
        add_bytes(&sum->written_bytes, own->written_bytes);
        sum->ticks += own->ticks;
        sum->read_ticks += own->read_ticks;
        sum->write_ticks += own->write_ticks;
        raise_peak(&sum->longest, own->longest);
    }
    return TARC_OK;
}

static int by_cost(const void *left, const void *right)
{
    const file_use *a = left, *b = right;
    ORDER(b->ticks, a->ticks);
    ORDER(strcmp(a->file, b->file), 0);
    return strcmp(a->interface ? a->interface : "", b->interface ? b->interface : "");
}

void files_finish(file_uses *self)
{
    SORT(self->rows, by_cost);
}

void files_free(file_uses *self)
{
    free(self->rows.at);
    key_map_free(&self->by_handle);
    key_map_free(&self->by_name);
    key_map_free(&self->begun[0]);
    key_map_free(&self->begun[1]);
}
