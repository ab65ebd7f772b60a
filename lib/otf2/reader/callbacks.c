#include "callbacks.h"

#include "support/map.h"

#include <pthread.h>

typedef struct callback_set {
    uint64_t tag;
    any_callback at[SLOT_COUNT];
} callback_set;

static key_map sets_by_handle;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static tarc_key key_of(const void *handle)
{
    return (tarc_key){(uintptr_t)handle, 0};
}

void *callbacks_new(void *real)
{
    callback_set *set = calloc(1, sizeof *set);
    void *handle = real ? real : set;
    pthread_mutex_lock(&lock);
    map_entry *entry = set ? key_map_insert(&sets_by_handle, key_of(handle)) : NULL;
    if (entry) {
        set->tag = HANDLE_TAG;
        entry->pointer = set;
    }
    pthread_mutex_unlock(&lock);
    if (entry)
        return handle;
    free(set);
    FAIL_MEMORY();
    return NULL;
}

static callback_set *find(const void *handle, bool remove)
{
    pthread_mutex_lock(&lock);
    map_entry *entry = key_map_find(&sets_by_handle, key_of(handle));
    callback_set *set = entry ? entry->pointer : NULL;
    if (entry && remove)
        key_map_remove(&sets_by_handle, entry);
    pthread_mutex_unlock(&lock);
    return set;
}

void callbacks_set(void *handle, unsigned slot, any_callback callback)
{
    callback_set *set = find(handle, false);
    if (set)
        set->at[slot] = callback;
}

void callbacks_clear(void *handle)
{
    callback_set *set = find(handle, false);
    if (set)
        memset(set->at, 0, sizeof set->at);
}

void callbacks_delete(void *handle)
{
    callback_set *set = find(handle, true);
    if (set)
        free_handle(set);
}

OTF2_ErrorCode callbacks_copy(callback_table *table, const void *handle, void *data)
{
    const callback_set *set = find(handle, false);
    if (!set)
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "that is no set of callbacks");
    memcpy(table->at, set->at, sizeof table->at);
    table->data = data;
    return OTF2_SUCCESS;
}
