/* The tracer's core, as a source of events sees it.
 *
 * A hook may run in a signal handler, inside the program's allocator, or on a stack of 8 KiB. So it
 * sets `inside`, and passes all but its fast path through SHELTERED(function, arguments...): what
 * allocates or grows an array or a map, takes a lock, formats, or has large variables. In there,
 * malloc() and its like are tarc's own. support/shelter.h has the rules. libtarc's functions, and
 * those declared here, see to that themselves. */
#ifndef TRACE_SOURCE_H
#define TRACE_SOURCE_H

#include "support/map.h"
#include "support/shelter.h"
#include "support/units.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <tarc/tarc.h>
#include <time.h>
#include <unistd.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* On a variable's declaration: spares each use the detour through the table of addresses. */
#define HIDDEN __attribute__((visibility("hidden")))

static inline const char *setting(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static inline uint64_t monotonic_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline void sleep_microseconds(long microseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

static inline pid_t thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* A thread whose first hook comes after its destructors, as in the free() that the C library calls
 * then, ends unnoticed. Ask before touching the variables of another. */
static inline bool thread_is_alive(pid_t id)
{
    return syscall(SYS_tgkill, getpid(), id, 0) == 0 || errno != ESRCH;
}

/* The tracer's only output: a line on standard error. `once` is for what every process finds out on
 * its own: one of the job on each host says it. The format tells one warning from another.
 * What follows "running untraced: " also goes to `tarc run`, for its last line. */
void warn_of(bool once, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define warn_once(...) warn_of(true, __VA_ARGS__)
#define warn_here(...) warn_of(false, __VA_ARGS__)

typedef enum session_state {
    SESSION_EARLY, /* the archive is not open yet */
    SESSION_TRACING,
    SESSION_OVER /* or never to begin */
} session_state;

struct thread;

extern HIDDEN struct session {
    _Atomic session_state state;
    atomic_bool paused;
    tarc_archive *archive;
    bool expects_ranks;          /* a source may yet open the archive with other processes */
    atomic_bool closes_together; /* that source closes it; otherwise the process's exit does */
    atomic_uint unloadings;      /* changes before and after a library may be unloaded */

    /* For a source with regions open, which it is to leave before the core leaves its own. Called
     * by a thread that ends, and with NULL when recording does and no thread is writing. */
    void (*_Atomic before_unwinding)(struct thread *ending);
} session;

static inline bool session_is(session_state state)
{
    return atomic_load_explicit(&session.state, memory_order_acquire) == state;
}

/* Where the user wants the archive, or NULL; and the options to open it with. */
const char *session_output(void);
tarc_options session_options(void);

/* For a source that has an event to write while the session is early: the process joins the archive
 * on its own. Returns the new state. A source may later make it a rank: its ids and writers stay,
 * but its world and rank change. The thread is inside. */
session_state session_begin_alone(void);

/* True for the one caller that is to open the archive. Others wait until that is done. */
bool session_claim(void);

/* Starts to record into the archive, which the claimant has opened. NULL ends the session. */
void recording_begin(tarc_archive *archive);
void recording_pause(bool paused);

/* Waits until no thread is writing, and leaves their regions. The archive may then be closed. */
void recording_end(void);

/* The same, but false if one is still writing after that time: a signal handler may have stopped it
 * for good. The archive must then stay open. */
bool recording_end_within(uint64_t nanoseconds);

/* The archive's time for a reading of the monotonic clock from before recording began. */
uint64_t earlier_time(uint64_t nanoseconds);

/* What site_at() makes of a site and an address. */
typedef enum site_use {
    SITE_CALL, /* readers see the site's own region, and the caller as attributes of its Enter */
    SITE_CONSTRUCT, /* a region for each place, such as "omp parallel in solve at solver.c:40" */
    SITE_FUNCTION   /* the function that starts there */
} site_use;

/* Anything that can be entered. It exists before the archive does, and gets its definition when it
 * is first recorded. */
typedef struct site {
    const char *name;
    const char *symbol; /* of a compiled function; otherwise the name */
    uint8_t paradigm, role;
    bool excluded;
    _Atomic tarc_id region; /* TARC_NO_ID until it is defined */
    uint8_t use;
    const char *unit; /* of a counter, whose id `region` is; otherwise NULL */

    /* Only in those that site_at() made. */
    struct site *kind;
    const void *code;
    struct module *module; /* NULL if the place is not to be recorded */
} site;

/* Once it is described: applies the include and exclude patterns. */
void site_set_up(site *place, bool off_by_default);
tarc_id site_define(site *place);

static inline tarc_id site_region(site *place)
{
    tarc_id region = place->region;
    return region != TARC_NO_ID ? region : site_define(place);
}

typedef struct site_cache {
    size_t mask;
    site *_Atomic *slots;
} site_cache;

extern HIDDEN const site_cache *_Atomic known_sites;
site *site_at_slowly(site *kind, const void *code);

static inline size_t site_cache_home(const site *kind, const void *code)
{
    return ((uintptr_t)kind + (uintptr_t)code) * 0x9e3779b97f4a7c15u >> 36;
}

/* What site_at() gives, if that takes no search; otherwise NULL. */
static inline site *site_at_hand(const site *kind, const void *code)
{
    const site_cache *cache = atomic_load_explicit(&known_sites, memory_order_acquire);
    site *found = atomic_load_explicit(&cache->slots[site_cache_home(kind, code) & cache->mask],
                                       memory_order_acquire);
    return found && found->code == code && found->kind == kind ? found : NULL;
}

/* `kind`, which is set up, at the place that a call returns to. The result is never NULL or freed,
 * and may be `excluded`. A call is left as the site that it was entered as. The thread is `inside`.
 */
static inline site *site_at(site *kind, const void *code)
{
    site *found = site_at_hand(kind, code);
    return __builtin_expect(found != NULL, 1) ? found : site_at_slowly(kind, code);
}

/* A piece of the program, known by its name; or else a compiled function, by its address. */
typedef struct subject {
    const char *name;
    const void *code;
    uint8_t paradigm, role;
} subject;

/* These do all that is needed, on any thread and at any time. */
void region_enter(const subject *region);
void region_leave(const subject *region);

/* A position is a stack pointer. This is the one with which the current function was called. */
#if defined(__clang__) && defined(__aarch64__)
#define CALLER_POSITION ((uintptr_t)__builtin_frame_address(0) + 16)
#else
#define CALLER_POSITION ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* The same for a compiled function, which has that position. */
void function_enter(const void *code, uintptr_t position);
void function_leave(const void *code, uintptr_t position);

/* Ends the functions that a jump between these positions leaves. */
void regions_jump(uintptr_t from, uintptr_t to);

/* A source that writes events itself sets `inside`, and holds the archive while it writes. */
typedef struct thread {
    /* In the tracer or a traced library: what it calls is not recorded. True, or the position of a
     * hook that a signal handler may leave for good. */
    uintptr_t inside;
    atomic_bool writing; /* the archive must stay open */
    bool listed;
    uint32_t holder; /* its number among those with early events, from 1; or 0 */
    tarc_writer *writer;
    int *errno_place; /* once it is listed; asking for it each time would be a call */

    ARRAY(struct frame) frames; /* the regions of the program's own that it is in */
    key_map known;              /* sites and counters that it has looked up before */
    size_t tallied;             /* how many of the frames `known` has counted */
    uint64_t unrecorded;        /* calls that were made while it was inside */
    struct listing *listing;
} thread;

extern _Thread_local thread this_thread __attribute__((tls_model("initial-exec")));

/* False for a thread of tarc's own, and if memory ran out. */
bool thread_enlist(thread *self);

/* thread_hold(), for a thread that is listed, in a library that cannot name `session`. */
static inline session_state thread_hold_with(thread *self, const _Atomic session_state *state)
{
    atomic_store_explicit(&self->writing, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(state, memory_order_acquire);
}

static inline session_state thread_hold_again(thread *self)
{
    return thread_hold_with(self, &session.state);
}

/* Until thread_release() the archive cannot be closed. The thread that closes it pays for the
 * memory barrier. Returns the state of the session, as far as this thread is concerned. */
static inline session_state thread_hold(thread *self)
{
    if (__builtin_expect(!self->listed, 0) && !thread_enlist(self))
        return SESSION_OVER;
    return thread_hold_again(self);
}

static inline void thread_release(thread *self)
{
    atomic_store_explicit(&self->writing, false, memory_order_release);
}

/* Leaves the program's own regions until `depth` are left. */
void thread_unwind(thread *self, size_t depth);

/* Records those regions as left, but still expects the program to leave them. */
void thread_leave_early(thread *self, size_t depth);

tarc_writer *thread_open_writer(thread *self);

static inline tarc_writer *thread_writer(thread *self)
{
    return self->writer ? self->writer : thread_open_writer(self);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names */
extern HIDDEN const char __ehdr_start[], _etext[];

static inline bool is_in_tracer(const void *code)
{
    return (uintptr_t)code >= (uintptr_t)__ehdr_start && (uintptr_t)code < (uintptr_t)_etext;
}

#endif
