/* What the tracer knows about the live handles of one kind. */
#ifndef PMPI_REGISTRY_H
#define PMPI_REGISTRY_H

#include "hooks.h"
#include "shared/map.h"

typedef struct registry {
    pthread_mutex_t mutex;
    map entries;
} registry;

#define EMPTY_REGISTRY                                                                             \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER                                                         \
    }

static inline void *registry_get(registry *handles, uint64_t handle)
{
    lock(&handles->mutex);
    void *entry = map_get(&handles->entries, handle);
    unlock(&handles->mutex);
    return entry;
}

/* Take an entry out before MPI frees its handle: another thread may get the same one at once. */
static inline void *registry_take(registry *handles, uint64_t handle)
{
    lock(&handles->mutex);
    void *entry = map_take(&handles->entries, handle);
    unlock(&handles->mutex);
    return entry;
}

static inline bool registry_put(registry *handles, uint64_t handle, void *entry)
{
    lock(&handles->mutex);
    bool stored = map_put(&handles->entries, handle, entry);
    unlock(&handles->mutex);
    return stored;
}

#endif
