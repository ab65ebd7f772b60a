#include "analysis/stats/files.h"

#include <string.h>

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

static file_use *use_of(file_uses *self, tarc_id handle)
{
    map_entry *entry = key_map_insert(&self->by_handle, (tarc_key){handle, 0});
    if (!entry || entry->number > 0)
        return entry ? &self->rows.at[entry->number - 1] : NULL;
    const tarc_reader *reader = self->analysis->reader;
    file_use *use =
        use_named(self, file_of_handle(reader, handle), interface_of_handle(reader, handle));
    entry->number = use ? (size_t)(use - self->rows.at) + 1 : 0;
    return use;
}

static void add_bytes(uint64_t *sum, uint64_t bytes)
{
    if (__builtin_add_overflow(*sum, bytes, sum))
        *sum = UINT64_MAX;
}

static tarc_status count_operation(void *context, tarc_io_operation *done)
{
    file_uses *self = context;
    if (!is_counted_in(self->analysis, done->place, done->end, done->end))
        return TARC_OK;
    file_use *use = use_of(self, done->handle);
    NEED(use);
    uint64_t ticks = done->end - done->begin;
    use->operations++;
    use->ticks += (double)ticks;
    raise_peak(&use->longest, (peak){(double)ticks, done->begin, done->place});
    if (done->mode == TARC_IO_OPERATION_MODE_FLUSH)
        return TARC_OK;
    bool reads = done->mode == TARC_IO_OPERATION_MODE_READ;
    ++*(reads ? &use->reads : &use->writes);
    add_bytes(reads ? &use->read_bytes : &use->written_bytes, done->bytes);
    *(reads ? &use->read_ticks : &use->write_ticks) += (double)ticks;
    return TARC_OK;
}

tarc_status files_feed(file_uses *self, const tarc_place *place, const tarc_event *event)
{
    TRY(operations_feed(&self->operations, place, event, count_operation, self));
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
    operations_free(&self->operations);
}
