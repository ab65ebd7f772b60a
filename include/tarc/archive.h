/* Opening and closing an archive for writing. */
#ifndef TARC_ARCHIVE_H
#define TARC_ARCHIVE_H

#include <tarc/schema.h>

TARC_BEGIN_C

typedef struct tarc_archive tarc_archive;

/* A directory that has no anchor but an archive of this name in it stands for that archive. It
 * serves programs that empty their trace directory of all but dot-files while others write. */
#define TARC_HIDDEN_ARCHIVE ".archive"

/* How the ranks that open an archive together reach each other. tarc calls these only inside
 * tarc_open() and tarc_close(), on the calling thread, along the edges of a tree. Messages between
 * two ranks must keep their order. Each receive has the exact size of its send, at most
 * TARC_MAX_MESSAGE_BYTES. A send may block until it is received. Both return 0 for success, and
 * may explain a failure with tarc_set_error(); an explained TARC_ERROR_TIMEOUT is passed on. */
#define TARC_MAX_MESSAGE_BYTES (1u << 20)
typedef struct tarc_collective /* Frozen */ {
    uint32_t rank, size;
    void *context;
    int (*send)(void *context, uint32_t to, const void *bytes, size_t size);
    int (*receive)(void *context, uint32_t from, void *bytes, size_t size);
    void (*release)(void *context); /* optional; called once, after close or a failed open */
} tarc_collective;

typedef enum tarc_clock {
    TARC_CLOCK_MONOTONIC, /* nanoseconds of CLOCK_MONOTONIC */
    TARC_CLOCK_CYCLES,    /* the CPU's counter if the kernel trusts it; read back as nanoseconds */
    TARC_CLOCK_CALLER     /* the caller's own ticks, the same on all ranks; never adjusted */
} tarc_clock;

typedef enum tarc_effort {
    TARC_EFFORT_DEFAULT, /* for a running program */
    TARC_EFFORT_HIGHEST  /* smallest, and many times slower: for offline tools */
} tarc_effort;

typedef enum tarc_files {
    TARC_FILES_DEFAULT,  /* as $TARC_FILES says, or else the next */
    TARC_FILES_LOCATION, /* a file of events for each location */
    TARC_FILES_PROCESS   /* one for all locations of this handle */
} tarc_files;

/* All zero is right for most programs. Strings and the collective table are copied. */
typedef struct tarc_options /* Sized */ {
    const tarc_collective *collective; /* NULL: this process opens the archive on its own */

    /* Without a collective. Size 0 is "not stated": then `rendezvous` and `join` take rank, size
     * and world from the launcher. Their job, unless given here or in $TARC_JOB, is its too. */
    uint32_t rank, size;
    bool rendezvous;      /* open and close together, through files beside the archive */
    bool join;            /* add to the archive at the path if it is this job's; else create it */
    const char *job;      /* tells this launch from others */
    const char *world;    /* tells apart sets of ranks of one job */
    uint64_t deadline_ns; /* of each wait in a rendezvous; default $TARC_DEADLINE or 30 s */

    bool caller_ids;     /* definitions come with their ids: tarc_declare(), not tarc_define() */
    const char *creator; /* the program that writes the archive */

    tarc_clock clock;
    uint64_t ticks_per_second;      /* of TARC_CLOCK_CALLER; default 1,000,000,000 */
    uint64_t (*now)(void *context); /* of TARC_CLOCK_CALLER; without it, tarc_now() gives 0 */
    void *now_context;

    tarc_effort effort;
    bool ignore_environment; /* no default of the fields below comes from a variable */

    uint64_t buffer_bytes; /* the most that one location stages; default $TARC_BUFFER or 256 KiB */
    uint64_t memory_bytes; /* buffers stop growing at this total; default $TARC_MEMORY or 64 MiB */
    const char *stage;     /* a node-local directory, or "memory"; default $TARC_STAGE or archive */

    bool durable;     /* close waits until the archive is on the disk; default $TARC_DURABLE */
    uint64_t sync_ns; /* bounds what the loss of a node can cost; default $TARC_SYNC or none */

    bool helper_thread;    /* compresses and writes on a thread of its own; default $TARC_HELPER */
    uint64_t precision_ns; /* rounds times down, by less than this; default $TARC_PRECISION or 0 */

    tarc_files files;
    uint64_t keep_last_bytes; /* older events are deleted; default $TARC_KEEP_LAST or no bound */

    /* The process is no rank, whatever a launcher says: a world of its own, which readers put after
     * the others. */
    bool auxiliary;

    /* A handle that has joined this archive on its own. The open returns that same handle, with its
     * ids, writers, events and settings, as the rank that these options describe. Its threads may
     * go on recording meanwhile. If the open fails, it stays as it was. */
    tarc_archive *continued;
} tarc_options;

#define TARC_MIN_KEEP_LAST 65536 /* bytes, for each process */

TARC_API tarc_status tarc_open_sized(const char *path, const tarc_options *options,
                                     size_t options_size, tarc_archive **archive);

/* Creates the directory `path`, which must be new, and any parents, and opens it. `options` may be
 * NULL. With a collective or a rendezvous, every rank calls it, the root's path counts, and all get
 * the same status and message. On failure *archive is NULL and what was at the path is untouched.
 * Every function that takes an archive accepts that NULL and records nothing, so a program can run
 * on untraced. */
static inline tarc_status tarc_open(const char *path, const tarc_options *options,
                                    tarc_archive **archive)
{
    return tarc_open_sized(path, options, sizeof(tarc_options), archive);
}

/* Closes the writers that are still open, writes the index and frees the handle, whatever the
 * result. No thread may be recording. Collective if the open was. It returns the first failure of
 * any rank since open, with the number of events dropped; all accepted events stay readable.
 * Its writers may still be used afterwards, and fail as they do in a forked child. */
TARC_API tarc_status tarc_close(tarc_archive *archive);

typedef struct tarc_archive_info /* Owned */ {
    const char *path; /* absolute, as it was at open */
    const char *job;
    uint32_t rank, size;
    tarc_key world;      /* the same on all ranks of this world */
    tarc_key process;    /* this handle's alone */
    const char *warning; /* NULL, or what the file system made this process give up; for one rank to
                            print */
} tarc_archive_info;

/* Valid until close. All zero, with empty strings, for NULL. */
TARC_API const tarc_archive_info *tarc_about(const tarc_archive *archive);

/* Stores a named text about the whole archive. The latest value of a name counts. */
TARC_API tarc_status tarc_set_property(tarc_archive *archive, const char *name, const char *value);

/* Creates an empty archive for the processes of `job` to join. Fails if the path exists. */
TARC_API tarc_status tarc_create(const char *path, const char *job, const char *creator);

/* Writes the index of an archive whose processes joined it and have ended. Does nothing if the
 * index already covers them all. Also stores the names of call sites and functions that it finds in
 * the binaries, for a killed job too. A failure leaves the archive readable as it was. */
TARC_API tarc_status tarc_reindex(const char *path);

/* Call it before replacing an archive. TARC_ERROR_EXISTS if a process that writes it, or its
 * `tarc run`, is known to be alive, on any host. It fails too if a read does, but not for a path
 * that is missing or holds something else. */
TARC_API tarc_status tarc_check_unused(const char *path);

/* For a launcher whose job has ended: readers on other hosts then see at once that the processes
 * which did not close are gone. A host on which one still runs has a new lease within 10 s. */
TARC_API tarc_status tarc_end_leases(const char *path);

/* Deletes an archive, packed or not. Refuses, deleting nothing, a path that is not one, or whose
 * directory also holds something else. A foreign file further down stays, and is reported as a
 * failure. */
TARC_API tarc_status tarc_remove(const char *path);

TARC_END_C

#endif
