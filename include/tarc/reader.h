/* Reading an archive: closed, still being written, or left behind by a job that died.
 *
 * A reader is a snapshot taken at open. Threads may share it, each with cursors of its own.
 * Pointers that it returns are valid until it is closed. Functions that take an index return NULL
 * past the end. Damage does not stop a reader: it reads what it can and lists the problems.
 * A read that fails is no damage: the call fails. */
#ifndef TARC_READER_H
#define TARC_READER_H

#include <tarc/schema.h>

TARC_BEGIN_C

typedef struct tarc_reader tarc_reader;
typedef struct tarc_cursor tarc_cursor;

/* On failure *reader is NULL, which only tarc_reader_close() and tarc_cursor_open() accept. */
TARC_API tarc_status tarc_reader_open(const char *path, tarc_reader **reader);
TARC_API void tarc_reader_close(tarc_reader *reader);

/* All zero is right for most programs. Later releases add fields at the end. */
typedef struct tarc_reader_options /* Sized */ {
    bool ignore_environment; /* no default of the fields below comes from a variable */
    /* For a summary in little memory: regions and strings that no other definition needs are only
     * counted, and cursors need TARC_RAW_IDS. */
    bool outline;
    const char *stage; /* where stages are that have been moved; default $TARC_STAGE */
    /* How much of the bounded tails of running processes is read at open, before they can drop it;
     * default 256 MiB. */
    uint64_t read_ahead_bytes;
} tarc_reader_options;

TARC_API tarc_status tarc_reader_open_sized(const char *path, const tarc_reader_options *options,
                                            size_t options_size, tarc_reader **reader);

/* tarc_reader_open() with options, which may be NULL, and need not outlive the call. */
static inline tarc_status
tarc_reader_open_with(const char *path, const tarc_reader_options *options, tarc_reader **reader)
{
    return tarc_reader_open_sized(path, options, sizeof(tarc_reader_options), reader);
}

typedef struct tarc_summary /* Owned */ {
    const char *uuid, *creator, *job;
    uint32_t format_version;
    bool complete;   /* every rank is there and closed, and opening met no damage */
    bool indexed;    /* the index covers the archive, so that opening was quick */
    bool caller_ids; /* ids and definitions are exactly as one caller declared them */
    uint64_t events, dropped_events;
    uint64_t locations, processes, worlds, definitions;
    uint64_t ranks; /* those that are there, over all worlds */
    uint64_t ticks_per_second;
    uint64_t first_time, last_time; /* least and greatest; both 0 without events */
    uint64_t date;    /* of first_time, in nanoseconds since 1970 UTC, or TARC_NO_TIME */
    uint64_t read_at; /* the date at which opening began: the snapshot has all that came before */
    bool beginning_dropped; /* only the tail of the run was kept */
} tarc_summary;

/* Properties of such an archive and of its copies. The last two say that a process passed a limit:
 * its messages are not paired, or its stacks may lack calls that began before the tail. */
#define TARC_PROPERTY_BEGINNING_DROPPED "TARC::BEGINNING_DROPPED"
#define TARC_PROPERTY_FORGOT_MESSAGES "TARC::TAIL_FORGOT_MESSAGES"
#define TARC_PROPERTY_FORGOT_CALLS "TARC::TAIL_FORGOT_CALLS"

TARC_API const tarc_summary *tarc_reader_summary(const tarc_reader *reader);

/* A set of ranks that share a numbering. */
typedef struct tarc_world_info /* Owned */ {
    uint32_t size;    /* as its processes stated it */
    uint32_t present; /* ranks that opened the archive */
    bool auxiliary;   /* a process that is no rank, such as one without MPI; these come last */
} tarc_world_info;

/* LocationProperty definitions of a traced process's first location. The arguments are quoted as
 * for a shell. If they were too long, the last is TARC_MORE_ARGUMENTS, without quotes. */
#define TARC_PROPERTY_EXECUTABLE "TARC::EXECUTABLE"
#define TARC_PROPERTY_ARGUMENTS "TARC::ARGUMENTS"
#define TARC_MORE_ARGUMENTS "..."

TARC_API const tarc_world_info *tarc_reader_world(const tarc_reader *reader, size_t index);

/* On a process's own host the kernel tells. From elsewhere its host's lease does, which only an
 * archive on a network file system has, and which shows a death up to 30 s late. */
typedef enum tarc_liveness {
    TARC_PROCESS_CLOSED,
    TARC_PROCESS_ALIVE,
    TARC_PROCESS_GONE,     /* without closing the archive */
    TARC_PROCESS_ELSEWHERE /* on another host and without a lease, so nobody can say */
} tarc_liveness;

/* One tarc_open(). Sorted by world and rank. A converted archive has one for all its ranks. */
typedef struct tarc_process_info /* Owned */ {
    uint32_t world, rank;
    const char *host;
    uint64_t pid;
    uint64_t opened; /* nanoseconds since 1970 UTC */
    bool closed;
    uint64_t journal_bytes; /* the size of its file of definitions */
    tarc_liveness liveness; /* when the reader was opened */
    uint64_t now; /* that moment by its clock, if it lives and that is tarc's; or TARC_NO_TIME */
    uint64_t delay_ns; /* what it recorded within this time before may not have reached this host */
} tarc_process_info;

TARC_API const tarc_process_info *tarc_reader_process(const tarc_reader *reader, size_t index);

/* Sorted by id. Includes locations without events, and those that nobody defined. */
typedef struct tarc_location_info /* Owned */ {
    uint64_t id;
    size_t index;
    const char *name; /* NULL if it has none */
    uint32_t process, world;
    uint32_t rank; /* in its world */
    uint64_t events, dropped_events;
    uint64_t bytes;
    uint64_t first_time, last_time; /* least and greatest */
    bool closed;
    /* All that were recorded: `events`, unless its process kept only a tail. Then it counts those
     * that were dropped too, and so grows while the process runs. */
    uint64_t recorded_events;
} tarc_location_info;

TARC_API const tarc_location_info *tarc_reader_location(const tarc_reader *reader, size_t index);
TARC_API const tarc_location_info *tarc_reader_find_location(const tarc_reader *reader,
                                                             uint64_t id);

/* The location that rank `rank` of a communicator means in an event of location `from`: the main
 * one of that process, in the remote group of an intercommunicator. NULL if it is unknown. */
TARC_API const tarc_location_info *tarc_reader_peer(const tarc_reader *reader, tarc_id communicator,
                                                    const tarc_location_info *from, uint32_t rank);

/* The Group whose members index the COMM_LOCATIONS group; NULL if unknown. `side` is 0, or 1 for
 * the second group of an intercommunicator. */
TARC_API const tarc_definition *tarc_reader_comm_group(const tarc_reader *reader,
                                                       tarc_id communicator, int side);

/* The location of member `rank` of such a group, or NULL. */
TARC_API const tarc_location_info *
tarc_reader_group_member(const tarc_reader *reader, const tarc_definition *group, uint32_t rank);

/* The definitions, all of OTF2's kinds. With summary.caller_ids they are as declared, in that
 * order. Otherwise they are unified, ids count up from 0, and each follows those it refers to. */
TARC_API const tarc_definition *tarc_reader_definition(const tarc_reader *reader, size_t index);

/* The definition with an id (the last, if declared twice), and its name. NULL if there is none.
 * An event keeps a reference that nobody defined; if a unified definition has that number, the
 * reference has TARC_UNRESOLVED added. */
#define TARC_UNRESOLVED (1u << 31)
TARC_API const tarc_definition *tarc_reader_find(const tarc_reader *reader, tarc_space space,
                                                 uint64_t id);
TARC_API const char *tarc_reader_name(const tarc_reader *reader, tarc_space space, uint64_t id);

/* What tarc_declare_local() stored for a location, with the ids that its writer used. */
TARC_API const tarc_definition *
tarc_reader_local_definition(tarc_reader *reader, const tarc_location_info *location, size_t index);

/* That function reads files, and gives NULL if it cannot. This is the first such failure. */
TARC_API tarc_status tarc_reader_status(tarc_reader *reader);

typedef struct tarc_property /* Owned */ {
    const char *name, *value;
} tarc_property;

/* A merge or recovery notes these: which input was unfinished or damaged; and that a process had
 * not closed, since in the copy all locations are. */
#define TARC_PROPERTY_SALVAGED "salvaged_from"
#define TARC_PROPERTY_UNFINISHED "job_unfinished"

/* A conversion notes here what was wrong with its OTF2 input. Readers list it as a note. */
#define TARC_PROPERTY_INPUT_LACKED "TARC::INPUT_LACKED"

TARC_API const tarc_property *tarc_reader_property(const tarc_reader *reader, size_t index);

/* Like tarc_kind_of(), but also knows the newer kinds that the archive describes. */
TARC_API const tarc_kind *tarc_reader_kind(const tarc_reader *reader, uint32_t number);

typedef enum tarc_problem_kind {
    TARC_PROBLEM_UNFINISHED, /* a process did not close, or ranks never opened */
    TARC_PROBLEM_DROPPED,    /* a writer failed and dropped events */
    TARC_PROBLEM_DAMAGED,    /* bytes are wrong or missing */
    TARC_PROBLEM_NOTE        /* odd, but nothing is lost */
} tarc_problem_kind;

typedef struct tarc_problem /* Owned */ {
    tarc_problem_kind kind;
    const char *message;
    uint64_t location;              /* or TARC_NO_LOCATION */
    uint64_t lost_events;           /* 0 if none, or unknown */
    uint64_t first_time, last_time; /* what was lost lies between these; TARC_NO_TIME if unknown */
} tarc_problem;

/* The problems met so far, each once. Cursors add to the list as they meet damage. */
TARC_API const tarc_problem *tarc_reader_problem(tarc_reader *reader, size_t index);

/* Checks what reading every event would not: all journals, seek tables and file lengths. Damage
 * goes to the problem list; the status is only for a failure to check. */
TARC_API tarc_status tarc_reader_check(tarc_reader *reader);

/* The attributes of an Enter that say where the call was made: a string that names the function, or
 * else a binary and an offset; and a SourceCodeLocation, if there was debug information. */
#define TARC_ATTRIBUTE_CALLER "tarc::caller"
#define TARC_ATTRIBUTE_SOURCE "tarc::source"

/* Their two values as one number. Either may be TARC_NO_ID, and both give 0. */
#define TARC_SITE(caller, source)                                                                  \
    ((uint64_t)(tarc_id)((caller) + 1) << 32 | (tarc_id)((source) + 1))

enum {
    TARC_RAW_IDS = 1,  /* references as they were written: neither mapped nor unified */
    TARC_RAW_TIMES = 2 /* times as they were written */
};

/* A cursor over `count` locations, or over all if `locations` is NULL. It gives each location's
 * events in the order of writing, always taking the earliest next one; the lower id wins a tie.
 * It holds one decoded chunk a location and no descriptor. On failure *cursor is NULL. */
TARC_API tarc_status tarc_cursor_open(tarc_reader *reader, const uint64_t *locations, size_t count,
                                      unsigned flags, tarc_cursor **cursor);
TARC_API void tarc_cursor_close(tarc_cursor *cursor);

/* The next event, valid until the next call on this cursor. NULL at the end or on failure. */
TARC_API const tarc_event *tarc_cursor_next(tarc_cursor *cursor);

/* Why tarc_cursor_next() gave NULL: TARC_OK at the end, even if damage was skipped. */
TARC_API tarc_status tarc_cursor_status(const tarc_cursor *cursor);

/* Whether a running process has dropped events of its bounded tail that the cursor was about to
 * give. It then gives no more of that process, until the next seek. */
TARC_API bool tarc_cursor_overtaken(const tarc_cursor *cursor);

/* Moves every location, forward or back, to its first event at or after `time`. */
TARC_API tarc_status tarc_cursor_seek(tarc_cursor *cursor, uint64_t time);

/* Moves every location to its last `events` events, or to all if it has fewer. */
TARC_API tarc_status tarc_cursor_seek_tail(tarc_cursor *cursor, uint64_t events);

typedef struct tarc_open_region /* Frozen */ {
    uint64_t entered;
    tarc_id region;
} tarc_open_region;

/* The regions that are open in front of a location's next event, outermost first, and at most
 * TARC_MAX_STACK_DEPTH. Valid until the next call on this cursor. It costs a pass over one chunk:
 * call it after a seek or at the end, not for every event. */
TARC_API tarc_status tarc_cursor_stack(tarc_cursor *cursor, uint64_t location,
                                       const tarc_open_region **regions, size_t *depth);

TARC_END_C

#endif
