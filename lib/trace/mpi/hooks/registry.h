/* What the tracer knows about the live handles of one kind. */
#ifndef TRACE_MPI_REGISTRY_H
#define TRACE_MPI_REGISTRY_H

#include "hooks.h"

typedef struct registry {
    pthread_mutex_t mutex;
    key_map entries;
} registry;

#define EMPTY_REGISTRY                                                                             \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER                                                         \
    }

void *registry_get(registry *handles, tarc_key handle);

/* Take an entry out before MPI frees its handle: another thread may get the same one at once. */
void *registry_take(registry *handles, tarc_key handle);

bool registry_put(registry *handles, tarc_key handle, void *entry);

/* The key's value, which is made of `size` zero bytes if it has none. The caller holds the map's
 * lock. NULL if memory ran out. */
void *find_or_add(key_map *map, tarc_key key, size_t size);

#endif
