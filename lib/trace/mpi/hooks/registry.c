#include "registry.h"

tracer_state tracer;

static inline void *look_up(registry *handles, tarc_key handle, bool removes)
{
    lock(&handles->mutex);
    map_entry *found = key_map_find(&handles->entries, handle);
    void *entry = found ? found->pointer : NULL;
    if (found && removes)
        key_map_remove(&handles->entries, found);
    unlock(&handles->mutex);
    return entry;
}

void *registry_get(registry *handles, tarc_key handle)
{
    return look_up(handles, handle, false);
}

void *registry_take(registry *handles, tarc_key handle)
{
    return look_up(handles, handle, true);
}

bool registry_put(registry *handles, tarc_key handle, void *entry)
{
    lock(&handles->mutex);
    bool stored = key_map_put(&handles->entries, handle, (uintptr_t)entry);
    unlock(&handles->mutex);
    return stored;
}

void *find_or_add(key_map *map, tarc_key key, size_t size)
{
    map_entry *entry = key_map_insert(map, key);
    if (entry && !entry->pointer)
        entry->pointer = calloc(1, size);
    return entry ? entry->pointer : NULL;
}
