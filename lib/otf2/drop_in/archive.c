/* Opening and closing an archive, its callbacks and its settings. */
#include "anchor.h"
#include "newer.h"
#include "state.h"
#include "support/run_notes.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

static void free_archive(OTF2_Archive *archive)
{
    free_writers(archive);
    texts_free(&archive->texts);
    free(archive->name);
    free(archive->world);
    pthread_mutex_destroy(&archive->mutex);
    free_handle(archive);
}

static OTF2_Archive *new_archive(const char *path, const char *name)
{
    OTF2_Archive *archive = malloc(sizeof *archive);
    if (!archive)
        return NULL;
    *archive = (OTF2_Archive){.tag = HANDLE_TAG,
                              .owner = getpid(),
                              .name = strdup(name),
                              .global_definitions = {.tag = HANDLE_TAG, .archive = archive},
                              .markers = {.tag = HANDLE_TAG, .archive = archive},
                              .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    if (asprintf(&archive->world, "%s/%s", path, name) < 0)
        archive->world = NULL;
    if (archive->name && archive->world && settle_places(archive, path) == TARC_OK)
        return archive;
    free_archive(archive);
    return NULL;
}

/* libotf2 would say that it does not exist. */
static bool refuse_tarc_archive(const char *path, const char *name)
{
    file_path anchor, found;
    tarc_reader *archive;
    if (!path || !name || path_format(&anchor, "%s/%s.otf2", *path ? path : ".", name) != TARC_OK ||
        anchor_open(anchor.text, &found, &archive) != TARC_OK)
        return false;
    tarc_reader_close(archive);
    FAIL(OTF2_ERROR_INVALID_CALL,
         "%s is a tarc archive, which only OTF2_Reader_Open reads and nothing changes; "
         "'tarc convert' gives it as OTF2",
         found.text);
    return true;
}

/* A conversion to OTF2 means OTF2, also in a preloaded shell. */
static bool is_conversion(const void *caller)
{
    Dl_info library;
    return dladdr(caller, &library) && library.dli_fname &&
           strstr(basename(library.dli_fname), "libtarc-merge.");
}

OTF2_Archive *OTF2_Archive_Open(const char *path, const char *name, const OTF2_FileMode mode,
                                const uint64_t event_chunk_size,
                                const uint64_t definition_chunk_size,
                                const OTF2_FileSubstrate substrate,
                                const OTF2_Compression compression)
{
    const char *newer = newer_function();
    if (newer && mode == OTF2_FILEMODE_WRITE) {
        FAIL(OTF2_WARNING, NEWER_THAN_TARC ", so libotf2 writes its archive", newer);
        run_note(NOTE_BYPASSED, NEWER_THAN_TARC, newer);
    }
    if (mode != OTF2_FILEMODE_WRITE && refuse_tarc_archive(path, name))
        return NULL;
    if (newer || mode != OTF2_FILEMODE_WRITE || is_conversion(CALLER)) {
        load_real();
        return CALL_REAL_OR(NULL, OTF2_Archive_Open, path, name, mode, event_chunk_size,
                            definition_chunk_size, substrate, compression);
    }
    if (!path || !name) {
        FAIL_NULL();
        return NULL;
    }
    OTF2_Archive *archive = new_archive(path, name);
    if (!archive) {
        FAIL_AS_TARC(tarc_set_error(TARC_ERROR_IO, errno, "cannot open %s/%s", path, name));
        return NULL;
    }
    archive->event_chunk_size = event_chunk_size;
    archive->definition_chunk_size = definition_chunk_size;
    archive->substrate = substrate;
    archive->compression = compression;
    return archive;
}

OTF2_ErrorCode OTF2_Archive_Close(OTF2_Archive *archive)
{
    if (!is_ours(archive))
        return archive ? CALL_REAL(OTF2_Archive_Close, archive) : OTF2_SUCCESS;
    if (archive->owner != getpid())
        return OTF2_SUCCESS; /* a forked child's exit handler: the parent will close it */
    lock_archive(archive);
    if (archive->has_rank && archive->rank == 0)
        announce_flush(archive, OTF2_FILETYPE_ANCHOR, OTF2_UNDEFINED_LOCATION, NULL, true);
    OTF2_ErrorCode code = close_writers(archive);
    keep_first(&code, close_storage(archive));
    unlock_archive(archive);
    if (archive->collectives && archive->collectives->otf2_release)
        archive->collectives->otf2_release(archive->collective_data, archive->global_context,
                                           archive->local_context);
    if (archive->locking && archive->locking->otf2_release)
        archive->locking->otf2_release(archive->locking_data);
    free_archive(archive);
    return code;
}

OTF2_ErrorCode OTF2_Archive_SetFlushCallbacks(OTF2_Archive *archive,
                                              const OTF2_FlushCallbacks *callbacks, void *data)
{
    FORWARD_FOREIGN(OTF2_Archive_SetFlushCallbacks, archive, callbacks, data);
    if (!callbacks)
        return FAIL_NULL();
    archive->flush = callbacks;
    archive->flush_data = data;
    return OTF2_SUCCESS;
}

/* tarc stages events in a file, so it never asks the program for memory. */
OTF2_ErrorCode OTF2_Archive_SetMemoryCallbacks(OTF2_Archive *archive,
                                               const OTF2_MemoryCallbacks *callbacks, void *data)
{
    FORWARD_FOREIGN(OTF2_Archive_SetMemoryCallbacks, archive, callbacks, data);
    return callbacks ? OTF2_SUCCESS : FAIL_NULL();
}

/* The archive has a lock of its own, so only the release callback is ever called. */
OTF2_ErrorCode OTF2_Archive_SetLockingCallbacks(OTF2_Archive *archive,
                                                const OTF2_LockingCallbacks *callbacks, void *data)
{
    FORWARD_FOREIGN(OTF2_Archive_SetLockingCallbacks, archive, callbacks, data);
    if (!callbacks)
        return FAIL_NULL();
    if (archive->locking)
        return FAIL(OTF2_ERROR_INVALID_CALL, "the locking callbacks are set already");
    archive->locking = callbacks;
    archive->locking_data = data;
    return OTF2_SUCCESS;
}

static OTF2_ErrorCode fail_second_collectives(void)
{
    return FAIL(OTF2_ERROR_INVALID_CALL, "the collective callbacks are set already");
}

/* A stub may fail, or store nothing. Then the size stays 0, which libtarc takes as not stated. */
static void ask_rank(OTF2_Archive *archive)
{
    const OTF2_CollectiveCallbacks *ask = archive->collectives;
    void *data = archive->collective_data;
    uint32_t rank = TARC_NO_RANK, size = 0;
    if (!ask->otf2_get_rank ||
        ask->otf2_get_rank(data, archive->global_context, &rank) != OTF2_CALLBACK_SUCCESS)
        rank = TARC_NO_RANK;
    if (!ask->otf2_get_size ||
        ask->otf2_get_size(data, archive->global_context, &size) != OTF2_CALLBACK_SUCCESS)
        size = 0;
    archive->rank = rank == TARC_NO_RANK ? 0 : rank;
    archive->size = rank < size ? size : 0;
}

OTF2_ErrorCode OTF2_Archive_SetCollectiveCallbacks(OTF2_Archive *archive,
                                                   const OTF2_CollectiveCallbacks *callbacks,
                                                   void *data, OTF2_CollectiveContext *global,
                                                   OTF2_CollectiveContext *local)
{
    FORWARD_FOREIGN(OTF2_Archive_SetCollectiveCallbacks, archive, callbacks, data, global, local);
    if (!callbacks)
        return FAIL_NULL();
    if (archive->has_rank)
        return fail_second_collectives();
    archive->collectives = callbacks;
    archive->collective_data = data;
    archive->global_context = global;
    archive->local_context = local;
    ask_rank(archive);
    archive->has_rank = true;
    return begin_storage(archive);
}

OTF2_ErrorCode OTF2_Archive_SetSerialCollectiveCallbacks(OTF2_Archive *archive)
{
    FORWARD_FOREIGN(OTF2_Archive_SetSerialCollectiveCallbacks, archive);
    if (archive->has_rank)
        return fail_second_collectives();
    archive->size = 1;
    archive->has_rank = true;
    return begin_storage(archive);
}

OTF2_ErrorCode OTF2_Archive_IsPrimary(OTF2_Archive *archive, bool *result)
{
    FORWARD_FOREIGN(OTF2_Archive_IsPrimary, archive, result);
    if (!archive->has_rank)
        return FAIL(OTF2_ERROR_INVALID_CALL, "the collective callbacks are not set yet");
    return GIVE(result, archive->rank == 0);
}

OTF2_ErrorCode OTF2_Archive_IsMaster(OTF2_Archive *archive, bool *result)
{
    return OTF2_Archive_IsPrimary(archive, result);
}

/* OTF2 broadcasts the size, so only the primary's has to make sense. */
OTF2_ErrorCode OTF2_Archive_SetDefChunkSize(OTF2_Archive *archive, uint64_t size)
{
    FORWARD_FOREIGN(OTF2_Archive_SetDefChunkSize, archive, size);
    if (archive->rank == 0 && !is_chunk_size(size))
        return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "a chunk size lies between 256 KiB and 16 MiB");
    archive->definition_chunk_size = size;
    return OTF2_SUCCESS;
}

OTF2_ErrorCode OTF2_Archive_GetChunkSize(OTF2_Archive *archive, uint64_t *events,
                                         uint64_t *definitions)
{
    FORWARD_FOREIGN(OTF2_Archive_GetChunkSize, archive, events, definitions);
    OTF2_ErrorCode code = GIVE(events, archive->event_chunk_size);
    return code ? code : GIVE(definitions, archive->definition_chunk_size);
}

OTF2_ErrorCode OTF2_Archive_GetVersion(OTF2_Archive *archive, uint8_t *major, uint8_t *minor,
                                       uint8_t *bugfix)
{
    FORWARD_FOREIGN(OTF2_Archive_GetVersion, archive, major, minor, bugfix);
    return give_version(major, minor, bugfix);
}

#define GETTER(name, pointer_type, value)                                                          \
    OTF2_ErrorCode name(OTF2_Archive *archive, pointer_type result)                                \
    {                                                                                              \
        return is_ours(archive) ? GIVE(result, value) : CALL_REAL(name, archive, result);          \
    }

GETTER(OTF2_Archive_GetFileSubstrate, OTF2_FileSubstrate *, archive->substrate)
GETTER(OTF2_Archive_GetCompression, OTF2_Compression *, archive->compression)
GETTER(OTF2_Archive_GetNumberOfLocations, uint64_t *, archive->global_definitions.locations)
GETTER(OTF2_Archive_GetNumberOfGlobalDefinitions, uint64_t *,
       archive->global_definitions.definitions)
GETTER(OTF2_Archive_GetNumberOfSnapshots, uint32_t *, 0)
GETTER(OTF2_Archive_GetNumberOfThumbnails, uint32_t *, 0)

/* In OTF2 these are collective. Here each writer has its own file, and there is nothing to do. */
#define NO_WORK(name)                                                                              \
    OTF2_ErrorCode name(OTF2_Archive *archive)                                                     \
    {                                                                                              \
        return is_ours(archive) ? OTF2_SUCCESS : CALL_REAL(name, archive);                         \
    }

NO_WORK(OTF2_Archive_OpenEvtFiles)
NO_WORK(OTF2_Archive_CloseEvtFiles)
NO_WORK(OTF2_Archive_OpenDefFiles)
NO_WORK(OTF2_Archive_CloseDefFiles)
