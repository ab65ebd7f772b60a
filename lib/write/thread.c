/* Each thread's own writer, which is made on first use and closed when the thread ends. */
#include "write/archive.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tarc/define.h>

/* Its thread owns it. Whoever closes the writer first, that thread or another, clears `writer`. */
typedef struct thread_binding {
    uint64_t serial; /* of the archive */
    _Atomic(location_writer *) writer;
    struct thread_binding *next;
} thread_binding;

static THREAD_LOCAL thread_binding *bindings;
static pthread_key_t thread_end;
static int key_error;

/* Threads that end hold it for reading, side by side; closing an archive waits for them. */
static pthread_rwlock_t unbinding = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void close_bound_writers(thread_binding **list)
{
    pthread_rwlock_rdlock(&unbinding);
    while (*list) {
        thread_binding *binding = *list;
        *list = binding->next;
        location_writer *writer = atomic_load(&binding->writer);
        if (writer && writer->slot->archive && !parking_add(writer))
            writer_finish(writer);
        free(binding);
    }
    pthread_rwlock_unlock(&unbinding);
}

/* The program's own destructors may still record, as when they leave a thread's outermost region.
 * Their order is not defined, so this one asks to be called again when all have had a turn. */
static void close_own_writers(void *turn)
{
    if (turn != &bindings || pthread_setspecific(thread_end, &thread_end) != 0)
        SHELTERED_VOID(close_bound_writers, &bindings);
}

/* A child has none of the threads that may have held the lock, and none of the writers. */
static void forget_in_child(void)
{
    unbinding = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    for (thread_binding *binding = bindings; binding; binding = binding->next)
        atomic_store(&binding->writer, NULL);
}

__attribute__((constructor(101))) static void watch_threads_and_forks(void)
{
    key_error = pthread_key_create(&thread_end, close_own_writers);
    pthread_atfork(NULL, NULL, forget_in_child);
}

static void unbind(location_writer *writer)
{
    if (writer->binding)
        atomic_store(&writer->binding->writer, NULL);
    writer->binding = NULL;
}

static tarc_status unbind_and_finish(location_writer *writer)
{
    pthread_rwlock_rdlock(&unbinding);
    unbind(writer);
    pthread_rwlock_unlock(&unbinding);
    return parking_add(writer) ? TARC_OK : writer_finish(writer);
}

tarc_status tarc_writer_close(tarc_writer *writer)
{
    if (!location_of(writer))
        return tarc_writer_status(writer);
    TRY(archive_check(location_of(writer)->slot->archive));
    return SHELTERED(unbind_and_finish, location_of(writer));
}

void thread_unbind_all(tarc_archive *archive)
{
    pthread_rwlock_wrlock(&unbinding);
    for (location_writer *writer = archive->open_writers; writer; writer = writer->next)
        unbind(writer);
    pthread_rwlock_unlock(&unbinding);
}

static tarc_status find_free_binding(thread_binding **found)
{
    for (*found = bindings; *found; *found = (*found)->next)
        if (!atomic_load(&(*found)->writer))
            return TARC_OK;
    int error = key_error ? key_error : pthread_setspecific(thread_end, &bindings);
    if (error != 0)
        return tarc_set_error(TARC_ERROR_MEMORY, error, "cannot watch for the end of a thread");
    if (!(*found = calloc(1, sizeof **found)))
        return fail_memory();
    (*found)->next = bindings;
    bindings = *found;
    return TARC_OK;
}

static inline tarc_writer *find_own_writer(const tarc_archive *archive)
{
    for (const thread_binding *binding = bindings; binding && archive; binding = binding->next) {
        const location_writer *writer =
            atomic_load_explicit(&binding->writer, memory_order_acquire);
        if (writer && binding->serial == archive->serial)
            return &writer->slot->fast;
    }
    return NULL;
}

static tarc_writer *open_own_writer(tarc_archive *archive)
{
    tarc_writer *made_by_handler = find_own_writer(archive);
    if (made_by_handler)
        return made_by_handler;
    thread_binding *binding;
    if (archive_note(archive, find_free_binding(&binding)) != TARC_OK)
        return archive_failed_writer(archive);
    if (archive->options.caller_ids) {
        archive_note(archive,
                     tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                                    "with caller_ids, writers come from tarc_writer_open(), "
                                    "not from tarc_thread_writer()"));
        return archive_failed_writer(archive);
    }
    char name[32];
    snprintf(name, sizeof name, "thread %u", atomic_fetch_add(&archive->thread_count, 1));
    tarc_writer *writer =
        tarc_writer_open(archive, tarc_location(archive, name, TARC_LOCATION_TYPE_CPU_THREAD));
    location_writer *location = location_of(writer);
    if (location) {
        location->binding = binding;
        binding->serial = archive->serial;
        atomic_store(&binding->writer, location);
    }
    return writer;
}

static __attribute__((noinline)) tarc_writer *first_own_writer(tarc_archive *archive)
{
    return archive_check(archive) == TARC_OK ? SHELTERED(open_own_writer, archive)
                                             : archive_failed_writer(archive);
}

/* Inlined by link-time optimisation, this and the next would let a caller keep the address of
 * `bindings` while its task moves to another thread. */
__attribute__((noinline)) tarc_writer *tarc_thread_writer(tarc_archive *archive)
{
    tarc_writer *writer = find_own_writer(archive);
    return writer ? writer : first_own_writer(archive);
}

__attribute__((noinline)) tarc_archive *const *tarc_thread_archive(const tarc_writer *writer)
{
    for (const thread_binding *binding = bindings; binding; binding = binding->next) {
        const location_writer *own = atomic_load_explicit(&binding->writer, memory_order_acquire);
        if (own && &own->slot->fast == writer)
            return &own->slot->archive->failed_writer->archive; /* a slot that is never reused */
    }
    return NULL;
}
