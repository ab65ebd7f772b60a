/* The handle of an archive that is being written, and its location writers. */
#ifndef TARC_WRITE_ARCHIVE_H
#define TARC_WRITE_ARCHIVE_H

#include "base/shelter.h"
#include "coll/team.h"
#include "schema/descriptors.h"
#include "support/map.h"
#include "support/staging.h"
#include "write/event_file.h"
#include "write/helper.h"
#include "write/journal.h"
#include "write/parking.h"
#include "write/tail.h"

#include <tarc/writer.h>

/* What a tarc_writer points to. It lives in memory that fork() wipes, so that a child finds no room
 * and no archive. Two never share a cache line, or the one that a CPU fetches with it. */
typedef struct writer_slot {
    _Alignas(128) tarc_writer fast;
    uint64_t further_words;
    tarc_archive *archive;
    struct location_writer *location; /* NULL in the slot that stands in for failed writers */
    struct writer_slot *next_unused;
} writer_slot;

/* Rates are ticks a second, and 0 until a device's first reading, at which both origins were. */
typedef struct {
    uint64_t device_rate, archive_rate, device_origin, archive_origin, latest_reading;
} device_clock;

_Static_assert(offsetof(writer_slot, further_words) == offsetof(writer_head, further_words),
               "a slot begins as a writer_head");

typedef struct location_writer {
    writer_slot *slot;
    uint64_t id;
    stage_buffer *buffer; /* NULL until the first event */
    /* A full buffer that went to the helper thread. While it is queued, `file` is the helper's. */
    stage_buffer *handed;
    helper_job writing;
    event_file file;
    watched_stream *watched; /* NULL without a bounded tail */
    uint64_t dropped;
    const failure *fault; /* NULL unless it has failed */
    struct location_writer *previous, *next;
    struct thread_binding *binding; /* of a thread's own writer */
    uint64_t spans_begun;
    device_clock device;
} location_writer;

enum { IDLE_ENCODERS = 32 };

struct tarc_archive {
    tarc_archive_info info;
    tarc_options options; /* its pointers to text are not kept */
    store files;
    part_place place;
    part_statement statement;
    uint64_t serial;      /* no two handles of a process have the same */
    uint32_t likely_rank; /* its rank; of an auxiliary process, the one that a launcher gave it */
    team ranks;
    anchor head; /* on the root */
    bool writes_index, syncs_clocks;
    stage buffers;
    tail *tail;             /* NULL unless only the end of the run is kept */
    struct syncer *syncing; /* NULL unless it syncs or publishes */
    parking parked;
    _Atomic(encoder *) idle_encoders[IDLE_ENCODERS];
    atomic_uint_least64_t next_calibration, dropped_without_stream;
    atomic_uint thread_count;
    writer_slot *failed_writer;
    uint64_t time_unit; /* times are rounded down to multiples of it; 0 leaves them exact */

    pthread_mutex_t lock;              /* over the rest */
    const tarc_archive *locked_before; /* by the same thread, which a signal has interrupted */
    journal_writer journal;
    failure first_failure;
    uint64_t dropped;
    bool stage_is_needed; /* it holds events that could not be written */
    key_map id_by_fingerprint, long_declarations;
    uint64_t next_id[SPACE_COUNT], unnamed_keys;
    id_map stream_by_location;
    uint32_t stream_count;
    location_writer *open_writers;
    writer_slot *oldest_unused_slot, *newest_unused_slot;
    ARRAY(writer_slot *) slabs;
    size_t slot_count, unused_slot_count;
    uint64_t first_calibration, first_calibration_ns;
    struct helper *helper; /* NULL if none is wanted, or it could not start */
};

/* Refuses NULL, the handle of a parent process, and a signal handler whose thread has the lock.
 * Nothing else may be touched before this. */
tarc_status archive_check(const tarc_archive *archive);

/* Outside the shelter, only these two may take the lock. Between them, memory is tarc's own. */
void archive_lock(tarc_archive *archive);
void archive_unlock(tarc_archive *archive);

/* Notes a failure for tarc_close() to report, and returns it. Takes the lock. */
tarc_status archive_note(tarc_archive *archive, tarc_status status);

/* Adds a record to the journal, and notes a failure. Takes the lock. */
tarc_status archive_journal(tarc_archive *archive, const record *item);

/* tarc_define(), where `remember` gives an identity kind the same id for the same key. */
tarc_status archive_define(tarc_archive *archive, const tarc_definition *definition,
                           const tarc_key *key, bool remember, uint64_t *id);

/* Journals where the cycle counter stands, if the archive uses it: now, or only when the time since
 * open has doubled. */
void archive_calibrate(tarc_archive *archive, bool now);

/* Collective: measures and journals the offset to the root's clock. `archive` may be NULL. */
tarc_status archive_sync_clocks(team *ranks, tarc_archive *archive);

/* NULL if memory ran out. Neither takes a lock. */
encoder *archive_take_encoder(tarc_archive *archive);
void archive_return_encoder(tarc_archive *archive, encoder *coder);

/* A zeroed slot that names the archive. The caller of either holds the lock. */
tarc_status archive_take_slot(tarc_archive *archive, writer_slot **slot);
void archive_give_back_slot(tarc_archive *archive, writer_slot *slot);

/* Frees the handle. The journal and the stage are closed already, and no encoder is left. */
void archive_free(tarc_archive *archive);

/* A writer that drops and counts all events, for when no real one can be made. */
tarc_writer *archive_failed_writer(tarc_archive *archive);

static inline location_writer *location_of(const tarc_writer *writer)
{
    return writer ? ((const writer_slot *)writer)->location : NULL;
}

static inline uint64_t writer_staged_events(const location_writer *writer)
{
    return writer->slot->fast.used - writer->slot->further_words;
}

/* Makes `buffer`, with `used` words in it, the one that events go to. */
void writer_use_buffer(location_writer *writer, stage_buffer *buffer, uint64_t used);

/* Empties the buffer: its events are written as a frame, or handed to the helper thread. On failure
 * they stay staged. */
tarc_status writer_empty_buffer(location_writer *writer);

/* The same, and every frame is in the file when it returns. */
tarc_status writer_flush_buffer(location_writer *writer);

/* Writes the first frames of these writers, which share a file, in one call. If that fails, nothing
 * has changed. */
void writers_flush_together(location_writer *const *writers, size_t count);

/* Stops a writer for good, keeping the thread's error as the cause. */
void writer_fail(location_writer *writer, tarc_status status);

/* tarc_writer_close() for a writer that no thread is bound to. Call it in the shelter. */
tarc_status writer_finish(location_writer *writer);

/* Parts all writers from their threads. One that is closing its own is done when this returns. */
void thread_unbind_all(tarc_archive *archive);

#endif
