/* Where every MPI call of the program arrives.
 *
 * Only the outermost call of a thread is a region. A Fortran call is passed to MPI's own binding,
 * and its hook runs when that binding calls the C function of the same name: so hooks see C
 * handles, statuses and sentinels in every language. */
#include "dispatch.h"

#include <errno.h>
#include <pthread.h>

typedef struct invocation {
    mpi_call call; /* first, so that proceed() can get here from it */
    void *target;
    word result;
    int *errno_place;
    int error_number; /* what the program is to see in errno */
    tarc_id region;
    const void *caller; /* where it returns to; only on the slow way */
} invocation;

typedef word narrow_function(word, word, word, word, word, word, word, word);
typedef word wide_function(word, word, word, word, word, word, word, word, word, word, word, word,
                           word, word);

typedef enum shape { NARROW, WIDE, REAL } shape;

static shape shape_of(const entry_point *point)
{
    if (mpi_functions[point->function].flags & FUNCTION_REAL)
        return REAL;
    return point->words <= NARROW_WORDS ? NARROW : WIDE;
}

static ALWAYS_INLINE void call_target(invocation *running, shape form)
{
    const word *a = running->call.arguments;
    *running->errno_place = running->error_number;
    if (form == NARROW)
        running->result =
            ((narrow_function *)running->target)(a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
    else if (form == WIDE)
        running->result =
            ((wide_function *)running->target)(a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                               a[10], a[11], a[12], a[13], a[14]);
    else
        running->result = tarc_double_to_bits(((double (*)(void))running->target)());
    running->error_number = *running->errno_place;
}

static ALWAYS_INLINE int proceed(mpi_call *call, shape form)
{
    thread *self = &this_thread;
    thread_release(self);
    call_target((invocation *)call, form);
    if (thread_hold_again(self) != SESSION_TRACING)
        call->writer = NULL;
    else if (call->writer)
        call->time = tarc_now(call->writer);
    return (int)((invocation *)call)->result;
}

static int proceed_narrow(mpi_call *call)
{
    return proceed(call, NARROW);
}

static int proceed_wide(mpi_call *call)
{
    return proceed(call, WIDE);
}

static int proceed_real(mpi_call *call)
{
    return proceed(call, REAL);
}

static proceeder *const proceeders[] = {
    [NARROW] = proceed_narrow, [WIDE] = proceed_wide, [REAL] = proceed_real};

static void hook_nothing(mpi_call *call)
{
    call->proceed(call);
}

/* The Fortran call that is about to reach the C library. */
static _Thread_local invocation *in_fortran __attribute__((tls_model("initial-exec")));

static void leave_fortran(invocation **running)
{
    (void)running;
    in_fortran = NULL;
}

static void hook_fortran(mpi_call *call)
{
    __attribute__((cleanup(leave_fortran))) invocation *running = (invocation *)call;
    in_fortran = running;
    call->proceed(call);
}

/* The thread holds the archive. */
static inline void enter(thread *self, invocation *running)
{
    mpi_call *call = &running->call;
    if (atomic_load_explicit(&session.paused, memory_order_relaxed))
        return;
    tarc_writer *writer = call->writer = thread_writer(self);
    uint64_t now = call->time = call->began = tarc_now(writer);
    call->in_region = running->region != TARC_NO_ID;
    if (call->in_region)
        tarc_enter_at(writer, now, running->region);
}

static inline void leave(invocation *running)
{
    mpi_call *call = &running->call;
    if (call->in_region && call->writer)
        tarc_leave_at(call->writer, call->time, running->region);
    call->in_region = false;
}

static __attribute__((noinline)) void leave_now(thread *self, invocation *running)
{
    if (!running->call.writer || thread_hold(self) != SESSION_TRACING)
        return;
    running->call.time = tarc_now(running->call.writer);
    leave(running);
}

/* Also runs when an error handler throws a C++ exception through the call. */
static inline void come_out(invocation *running)
{
    thread *self = &this_thread;
    if (__builtin_expect(running->call.in_region, 0))
        leave_now(self, running);
    thread_release(self);
    self->inside = false;
}

static inline tarc_id region_at(site *callee, const void *caller)
{
    return callee ? site_region(site_at(callee, caller)) : TARC_NO_ID;
}

/* The way of nearly every call. The thread is inside, and holds the archive. */
static ALWAYS_INLINE word trace(thread *self, const route *way, word *arguments, int error_number,
                                const void *caller)
{
    tarc_id region = region_at(way->callee, caller);
    __attribute__((cleanup(come_out))) invocation running = {
        .call = {way->function, arguments, .proceed = way->proceed},
        .target = atomic_load_explicit(&way->target, memory_order_relaxed),
        .errno_place = self->errno_place,
        .error_number = error_number,
        .region = region,
    };
    enter(self, &running);
    atomic_load_explicit(&way->handler, memory_order_relaxed)(&running.call);
    leave(&running);
    *running.errno_place = running.error_number;
    return running.result;
}

static site *callee_of(const entry_point *point)
{
    site *place = &mpi_sites[point->function];
    return place->excluded ? NULL : place;
}

/* False if its calls have nothing to record. The thread holds the archive. */
static bool pave(route *way, const entry_point *point)
{
    static pthread_mutex_t paving_lock = PTHREAD_MUTEX_INITIALIZER;
    const mpi_function *function = &mpi_functions[point->function];
    hook *handler = loaded_hooks->hooks[function->behaviour];
    if (!handler && mpi_sites[point->function].excluded)
        return false;
    pthread_mutex_lock(&paving_lock);
    if (!way->handler) {
        way->function = function;
        way->proceed = proceeders[shape_of(point)];
        way->callee = callee_of(point);
        way->handler = !handler                      ? hook_nothing
                       : point->binding == BINDING_C ? handler
                                                     : hook_fortran;
    }
    pthread_mutex_unlock(&paving_lock);
    return true;
}

static invocation *finalizing;

static void stop_tracing(void)
{
    thread *self = &this_thread;
    if (!finalizing || !session_is(SESSION_TRACING))
        return;
    int error_number = errno;
    thread_hold(self);
    loaded_hooks->hooks[BEHAVIOUR_FINALIZE](&finalizing->call);
    leave_now(self, finalizing);
    thread_release(self);
    recording_end();
    loaded_hooks->close();
    errno = error_number;
}

static bool has_started;

static void start_tracing(thread *self, invocation *running, const entry_point *point)
{
    has_started = true;
    /* earlier_time() is only for what came before the session. */
    tarc_writer *open = thread_hold(self) == SESSION_TRACING ? thread_writer(self) : NULL;
    uint64_t began = open ? tarc_now(open) : monotonic_nanoseconds();
    thread_release(self);
    call_target(running, shape_of(point));
    begin_with_mpi(stop_tracing);
    if (!loaded_hooks || thread_hold(self) != SESSION_TRACING || session.paused)
        return;
    tarc_id region = region_at(callee_of(point), running->caller);
    if (region != TARC_NO_ID) {
        tarc_enter_at(thread_writer(self), open ? began : earlier_time(began), region);
        tarc_leave(self->writer, region);
    }
}

/* The region ends when all ranks have arrived, since the archive is closed with MPI's help. */
static void finalize(thread *self, invocation *running, const entry_point *point)
{
    if (thread_hold(self) == SESSION_TRACING) {
        running->region = region_at(callee_of(point), running->caller);
        enter(self, running);
    }
    thread_release(self);
    finalizing = running;
    call_target(running, shape_of(point));
    if (session_is(SESSION_TRACING)) {
        recording_end();
        warn_once("the trace has its events but is not closed: a delete callback of MPI_COMM_SELF "
                  "failed in MPI_Finalize");
    }
}

static void control(const invocation *running, const entry_point *point)
{
    word argument = running->call.arguments[1];
    int level = point->binding == BINDING_C ? (int)argument : *(const int *)argument;
    if (level >= 0)
        recording_pause(level == 0);
}

static word run_outermost(thread *self, const invocation *outermost, unsigned entry)
{
    __attribute__((cleanup(come_out))) invocation running = *outermost;
    const entry_point *point = &entry_points[entry];
    behaviour kind = running.call.function->behaviour;
    self->inside = true;
    if (kind == BEHAVIOUR_INIT && !has_started) {
        start_tracing(self, &running, point);
    } else if (kind != BEHAVIOUR_PCONTROL && loaded_hooks && thread_hold(self) == SESSION_TRACING &&
               routes[entry].target && pave(&routes[entry], point)) {
        return trace(self, &routes[entry], running.call.arguments, running.error_number,
                     running.caller);
    } else {
        if (kind == BEHAVIOUR_PCONTROL)
            control(&running, point);
        thread_release(self);
        call_target(&running, shape_of(point));
    }
    errno = running.error_number;
    return running.result;
}

/* A call that MPI, another tool or a callback makes, or one to a PMPI_ name. */
static void run_inner(thread *self, invocation *running, const entry_point *point)
{
    const mpi_function *function = running->call.function;
    const invocation *outer = in_fortran;
    bool is_awaited = outer && outer->call.function->base == function->base;
    /* Libraries free communicators in attribute callbacks, and MPI reuses the handles. */
    bool is_needed = function->behaviour == BEHAVIOUR_FREE_COMM;
    if (function->behaviour == BEHAVIOUR_INIT && !self->inside)
        warn_once("running untraced: MPI was started through %s, so another tool or a static "
                  "binding is in front of the tracer",
                  point->symbols[0]);
    if (!loaded_hooks || point->binding == BINDING_FORTRAN || !(is_awaited || is_needed)) {
        call_target(running, shape_of(point));
        return;
    }
    if (thread_hold(self) != SESSION_TRACING) {
        thread_release(self);
        call_target(running, shape_of(point));
        return;
    }
    if (is_awaited) {
        in_fortran = NULL;
        running->call.writer = outer->call.writer;
        running->call.in_region = outer->call.in_region;
        running->call.time = running->call.began = outer->call.began;
    }
    running->call.proceed = proceeders[shape_of(point)];
    loaded_hooks->hooks[function->behaviour](&running->call);
    thread_release(self);
}

static __attribute__((noinline)) word intercept_slowly(unsigned entry, word *arguments,
                                                       const void *caller)
{
    thread *self = &this_thread;
    const entry_point *point = &entry_points[entry];
    invocation running = {
        .call = {.function = &mpi_functions[point->function], .arguments = arguments},
        .errno_place = &errno,
        .error_number = errno,
        .caller = caller};
    running.target = atomic_load_explicit(&routes[entry].target, memory_order_relaxed);
    if (!running.target)
        running.target = find_target(entry);

    if (session_is(SESSION_OVER)) {
        call_target(&running, shape_of(point));
    } else if (running.call.function->behaviour == BEHAVIOUR_FINALIZE && loaded_hooks &&
               !finalizing) {
        /* Even from an error handler, or after a longjmp out of one: the others wait for it. */
        self->inside = true;
        finalize(self, &running, point);
    } else if (self->inside || point->binding == BINDING_PROFILING) {
        run_inner(self, &running, point);
    } else {
        return run_outermost(self, &running, entry);
    }
    errno = running.error_number;
    return running.result;
}

word intercept(word origin, word *arguments)
{
    unsigned entry = origin & ((1u << ENTRY_BITS) - 1);
    const void *caller = (const void *)(origin >> ENTRY_BITS);
    thread *self = &this_thread;
    const route *way = &routes[entry];
    if (__builtin_expect(atomic_load_explicit(&way->handler, memory_order_acquire) &&
                             !self->inside && self->listed,
                         1)) {
        self->inside = true;
        if (__builtin_expect(thread_hold_again(self) == SESSION_TRACING, 1))
            return trace(self, way, arguments, *self->errno_place, caller);
        thread_release(self);
        self->inside = false;
    }
    return intercept_slowly(entry, arguments, caller);
}
