/* What the dispatcher, which knows no MPI, shares with the hooks, which are built for a family.
 *
 * Every argument of every MPI function is an integer, a handle or a pointer, and so takes one
 * machine word. The dispatcher passes the words on without knowing their types. */
#ifndef TRACE_MPI_CALL_H
#define TRACE_MPI_CALL_H

#include "trace/source.h"

typedef uintptr_t word;
_Static_assert(sizeof(word) == 8, "an MPI_Offset must fit in a word");

/* The behaviours that have a hook, each with that hook and the role of its regions. */
#define EACH_HOOK(X)                                                                               \
    X(FINALIZE, hook_finalize, FUNCTION)                                                           \
    X(END_SESSION, hook_end_session, FUNCTION)                                                     \
    X(SEND, hook_send, POINT2POINT)                                                                \
    X(RECEIVE, hook_receive, POINT2POINT)                                                          \
    X(EXCHANGE, hook_exchange, POINT2POINT)                                                        \
    X(PROBE, hook_probe, POINT2POINT)                                                              \
    X(MATCHED_RECEIVE, hook_matched_receive, POINT2POINT)                                          \
    X(START, hook_start, FUNCTION)                                                                 \
    X(COMPLETE, hook_complete, FUNCTION)                                                           \
    X(PEEK, hook_peek, FUNCTION)                                                                   \
    X(CANCEL, hook_cancel, FUNCTION)                                                               \
    X(FREE_REQUEST, hook_free_request, FUNCTION)                                                   \
    X(COLLECTIVE, hook_collective, COLL_OTHER)                                                     \
    X(NEW_COMM, hook_new_comm, COLL_OTHER)                                                         \
    X(FREE_COMM, hook_free_comm, COLL_OTHER)                                                       \
    X(NAME_COMM, hook_name_comm, FUNCTION)                                                         \
    X(NEW_WINDOW, hook_new_window, COLL_OTHER)                                                     \
    X(FREE_WINDOW, hook_free_window, COLL_OTHER)                                                   \
    X(TRANSFER, hook_transfer, RMA)                                                                \
    X(SYNCHRONISE, hook_synchronise, RMA)                                                          \
    X(OPEN_FILE, hook_open_file, FILE_IO_METADATA)                                                 \
    X(CLOSE_FILE, hook_close_file, FILE_IO_METADATA)                                               \
    X(SET_FILE, hook_set_file, FILE_IO_METADATA)                                                   \
    X(DELETE_FILE, hook_delete_file, FILE_IO_METADATA)                                             \
    X(ACCESS, hook_access, FILE_IO)                                                                \
    X(END_ACCESS, hook_end_access, FILE_IO)

#define AS_BEHAVIOUR(NAME, function, ROLE) BEHAVIOUR_##NAME,
typedef enum behaviour {
    BEHAVIOUR_PLAIN,
    BEHAVIOUR_INIT,
    BEHAVIOUR_PCONTROL,
    EACH_HOOK(AS_BEHAVIOUR) BEHAVIOUR_COUNT
} behaviour;

/* What an argument means. Those with IN_ describe the data that comes in; the plurals are arrays
 * with an element for each peer. */
typedef enum role {
    ROLE_BUFFER,
    ROLE_COUNT,
    ROLE_COUNTS,
    ROLE_TYPE,
    ROLE_TYPES,
    ROLE_TAG,
    ROLE_IN_BUFFER,
    ROLE_IN_COUNT,
    ROLE_IN_COUNTS,
    ROLE_IN_TYPE,
    ROLE_IN_TYPES,
    ROLE_IN_TAG,
    ROLE_PARTITIONS,
    ROLE_PEER,
    ROLE_SOURCE,
    ROLE_ROOT,
    ROLE_COMM,
    ROLE_WINDOW,
    ROLE_FILE,
    ROLE_GROUP,
    ROLE_MESSAGE,
    ROLE_OP,
    ROLE_INFO,
    ROLE_MODE,
    ROLE_TEXT,
    ROLE_LENGTH, /* of the arrays of requests or commands */
    ROLE_REQUEST,
    ROLE_STATUS,
    ROLE_FLAG,
    ROLE_INDEX,
    ROLE_OUT_COUNT,
    ROLE_RESULT, /* the new communicator, window or file */
    ROLE_LIMIT
} role;

enum {
    FUNCTION_LARGE = 1, /* counts are MPI_Count */
    FUNCTION_PERSISTENT = 2,
    FUNCTION_COLLECTIVE = 4,
    FUNCTION_NEIGHBOURS = 8,
    FUNCTION_REAL = 16,
    FUNCTION_TRIVIA = 32
};

/* Details, for the behaviours that do not take one of the archive's own enumerations. */
enum { START_WORLD, START_SESSION };
enum { COMPLETION_POLLS = 1 }; /* though it has no flag */
enum { ORIGIN_PARENT, ORIGIN_COPY, ORIGIN_MEMBERS, ORIGIN_TWO_SIDES, ORIGIN_SPAWN };
enum { TRANSFER_PUT, TRANSFER_GET, TRANSFER_ACCUMULATE, TRANSFER_FETCH, TRANSFER_SWAP };
enum {
    SYNC_FENCE,
    SYNC_POST,
    SYNC_START,
    SYNC_COMPLETE,
    SYNC_WAIT,
    SYNC_LOCK,
    SYNC_UNLOCK,
    SYNC_FLUSH,
    SYNC_MEMORY
};

typedef struct mpi_function {
    const char *name;
    uint16_t base; /* its number in the table; for a large-count form, that of the small one */
    uint8_t behaviour, detail, flags;
    uint8_t places[ROLE_LIMIT]; /* counted from 1; 0 if no argument has the role */
} mpi_function;

/* How many words a call passes on: the first of these numbers that is enough. */
enum { SHORT_WORDS = 6, NARROW_WORDS = 8, WIDE_WORDS = 14 };
typedef enum shape { SHAPE_SHORT, SHAPE_NARROW, SHAPE_WIDE, SHAPE_REAL /* none */ } shape;

/* A call that is under way. Hooks see only those to MPI's C interface. */
typedef struct mpi_call {
    const mpi_function *function;
    word *arguments;     /* by place, after a 0; a hook may replace one before it proceeds */
    tarc_writer *writer; /* NULL when nothing is to be recorded */
    bool in_region;      /* its Enter was recorded */
    bool is_inner;       /* it is made inside another, or by a PMPI_ name */
    uint64_t began;
    uint64_t time; /* the same at first, and after proceed() when it ended */

    /* The rest is for invocation.h. */
    shape shape;
    void *target;
    word result;
    thread *thread;
    const _Atomic session_state *state;
    int *errno_place;
    int error_number; /* what the program is to see in errno */
} mpi_call;

typedef void hook(mpi_call *call);

/* Does the whole of an outermost call. The thread is inside, and holds the archive; afterwards it
 * is and does neither. */
typedef struct route route;
typedef word runner(thread *self, const route *way, word *arguments, tarc_id region);

/* What the calls of one entry point need, gathered at the first of them. */
struct route {
    void *_Atomic target;
    runner *_Atomic run; /* set after the rest, and only if its calls are traced */
    const _Atomic session_state *state;
    site *callee; /* NULL if it is excluded */
    hook *handler;
    const mpi_function *function;
    shape shape;
};

/* A quicker runner for a function's C form. It needs a region, and a thread that has its writer. */
typedef struct shortcut {
    const char *name;
    runner *run;
} shortcut;

/* In front of copies of the settings, which Open MPI then passes to spawned workers. A `tarc run`
 * that is itself a rank makes them. */
#define SPAWN_PREFIX "OMPI_MCA_tarc_"

/* The one symbol that a library of hooks exports. */
#define HOOKS_SYMBOL "tarc_pmpi_hooks"
typedef struct mpi_hooks {
    const char *version; /* of tarc: the two libraries must come from one build */

    /* Whether a library of their family that describes itself so has their binary interface. */
    bool (*fit)(const char *description);

    /* They link no MPI, and take what they need from this handle of dlopen(). Returns the name of
     * something that it lacks, or NULL. */
    const char *(*bind)(void *library);

    /* After MPI_Init has worked. NULL if there is nothing to trace into. at_finalize
     * is called inside MPI_Finalize, when the program has had its last word and MPI still works. */
    tarc_archive *(*open)(const char *path, tarc_options options, void (*at_finalize)(void));

    /* After each MPI_Session_init. The process's exit closes the archive. */
    tarc_archive *(*open_for_session)(const char *path, tarc_options options);
    void (*close)(void);
    hook *hooks[BEHAVIOUR_COUNT]; /* that of MPI_Finalize waits for the others and never proceeds */
    const shortcut *shortcuts;    /* until one without a name */
} mpi_hooks;

#endif
