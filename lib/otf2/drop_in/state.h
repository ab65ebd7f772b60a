/* An OTF2 archive that is open for writing, and the tarc archive behind it. */
#ifndef TARC_OTF2_DROP_IN_STATE_H
#define TARC_OTF2_DROP_IN_STATE_H

#include "real.h"
#include "support/map.h"
#include "support/path.h"
#include "texts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

struct OTF2_GlobalDefWriter_struct {
    uint64_t tag;
    OTF2_Archive *archive;
    _Atomic uint64_t definitions, locations;
    bool open;
};

struct OTF2_MarkerWriter_struct {
    uint64_t tag;
    OTF2_Archive *archive;
    _Atomic bool open;
};

struct OTF2_DefWriter_struct {
    uint64_t tag;
    OTF2_Archive *archive;
    OTF2_LocationRef location;
    bool open;
};

/* Writers stay allocated until the archive closes, so that a late call gets an error. */
typedef struct location_writers {
    OTF2_LocationRef id;
    OTF2_EvtWriter *events;
    OTF2_DefWriter definitions;
    struct location_writers *next;
} location_writers;

struct OTF2_Archive_struct {
    uint64_t tag;
    pid_t owner;
    file_path directory; /* absolute: the program may change directory before the storage opens */
    file_path output;    /* likewise; empty unless the user has chosen one */
    char *name, *world;
    uint64_t event_chunk_size, definition_chunk_size;
    OTF2_FileSubstrate substrate;
    OTF2_Compression compression;

    const OTF2_FlushCallbacks *flush;
    void *flush_data;
    const OTF2_LockingCallbacks *locking;
    void *locking_data;
    const OTF2_CollectiveCallbacks *collectives; /* NULL for the serial ones */
    void *collective_data;
    OTF2_CollectiveContext *global_context, *local_context;
    uint32_t rank, size;
    _Atomic bool has_rank;

    OTF2_GlobalDefWriter global_definitions;
    atomic_bool storage_is_open;
    OTF2_MarkerWriter markers;

    pthread_mutex_t mutex; /* recursive, as callbacks may call back; guards what follows */
    bool storage_tried;
    OTF2_ErrorCode storage_failure;
    tarc_archive *storage;
    archive_texts texts;
    key_map by_location; /* the same as in the following list */
    location_writers *locations;
    OTF2_EvtWriter *event_writers;
};

/* Fails in a forked child, where the mutex may be held by a thread that does not exist. */
static inline OTF2_ErrorCode lock_archive(OTF2_Archive *archive)
{
    if (archive->owner != getpid())
        return FAIL(OTF2_ERROR_INVALID_CALL,
                    "%s was opened by process %ld; a forked child must open it for itself",
                    archive->world, (long)archive->owner);
    pthread_mutex_lock(&archive->mutex);
    return OTF2_SUCCESS;
}

static inline void unlock_archive(OTF2_Archive *archive)
{
    pthread_mutex_unlock(&archive->mutex);
}

/* The code of `call`, made under the lock. */
#define LOCKED(archive, call)                                                                      \
    __extension__({                                                                                \
        OTF2_ErrorCode locked_code = lock_archive(archive);                                        \
        if (locked_code == OTF2_SUCCESS) {                                                         \
            locked_code = (call);                                                                  \
            unlock_archive(archive);                                                               \
        }                                                                                          \
        locked_code;                                                                               \
    })

/* Calls the program's pre-flush callback, which some use to name a location at the last moment. */
static inline void announce_flush(OTF2_Archive *archive, OTF2_FileType type,
                                  OTF2_LocationRef location, void *writer, bool final)
{
    if (archive->flush && archive->flush->otf2_pre_flush)
        archive->flush->otf2_pre_flush(archive->flush_data, type, location, writer, final);
}

/* After one that was not final: Score-P enters a region in the one callback, and leaves it here. */
static inline void announce_flush_end(OTF2_Archive *archive, OTF2_LocationRef location)
{
    if (archive->flush && archive->flush->otf2_post_flush)
        archive->flush->otf2_post_flush(archive->flush_data, OTF2_FILETYPE_EVENTS, location);
}

/* storage.c */

tarc_status settle_places(OTF2_Archive *archive, const char *path);

/* Creates the directory that the program named, and opens the storage if that is safe already. */
OTF2_ErrorCode begin_storage(OTF2_Archive *archive);

/* Opens archive->storage at the first call. It stays NULL for OTF2_SUBSTRATE_NONE. */
OTF2_ErrorCode need_storage(OTF2_Archive *archive);
OTF2_ErrorCode close_storage(OTF2_Archive *archive);

/* properties.c */

const char *archive_creator(const OTF2_Archive *archive);
void store_texts(OTF2_Archive *archive);

/* locations.c; the caller holds the lock */

OTF2_ErrorCode close_writers(OTF2_Archive *archive);
void free_writers(OTF2_Archive *archive);

/* Keeps the first failure of several steps that must all be tried. */
static inline void keep_first(OTF2_ErrorCode *first, OTF2_ErrorCode code)
{
    if (*first == OTF2_SUCCESS)
        *first = code;
}

#endif
