/* Where every MPI call of the program arrives.
 *
 * Only the outermost call of a thread is a region. A Fortran call is passed to MPI's own binding,
 * and its hook runs when that binding calls the C function of the same name: so hooks see C
 * handles, statuses and sentinels in every language. */
#include "entries.h"
#include "shared/clock.h"
#include "shared/warn.h"
#include "threads.h"

#include <errno.h>

typedef struct invocation {
    mpi_call call; /* first, so that proceed() can get here from it */
    const entry_point *point;
    void *target;
    word result;
    int error_number; /* what the program is to see in errno */
} invocation;

typedef word narrow_function(word, word, word, word, word, word);
typedef word wide_function(word, word, word, word, word, word, word, word, word, word, word, word,
                           word, word);

static inline word forward(const entry_point *point, void *target, const word *a)
{
    if (__builtin_expect(mpi_functions[point->function].flags & FUNCTION_REAL, 0))
        return tarc_double_to_bits(((double (*)(void))target)());
    if (point->words <= NARROW_WORDS)
        return ((narrow_function *)target)(a[0], a[1], a[2], a[3], a[4], a[5]);
    return ((wide_function *)target)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                     a[10], a[11], a[12], a[13]);
}

static inline void call_target(invocation *running)
{
    errno = running->error_number;
    running->result = forward(running->point, running->target, running->call.arguments);
    running->error_number = errno;
}

static int proceed(mpi_call *call)
{
    thread *self = &this_thread;
    thread_release(self);
    call_target((invocation *)call);
    if (thread_hold(self) != SESSION_TRACING)
        call->writer = NULL;
    else if (call->writer)
        call->time = tarc_now(call->writer);
    return (int)((invocation *)call)->result;
}

/* The thread holds the archive. */
static inline void enter(thread *self, invocation *running, bool has_records)
{
    site *place = &mpi_sites[running->point->function];
    mpi_call *call = &running->call;
    if (atomic_load_explicit(&session.paused, memory_order_relaxed) ||
        (place->excluded && !has_records))
        return;
    call->writer = thread_writer(self);
    call->in_region = !place->excluded;
    tarc_id region = call->in_region ? site_region(place) : TARC_NO_ID;
    call->time = call->began = tarc_now(call->writer);
    if (call->in_region)
        tarc_enter_at(call->writer, call->time, region);
}

static inline void leave(invocation *running)
{
    mpi_call *call = &running->call;
    if (call->in_region && call->writer)
        tarc_leave_at(call->writer, call->time, mpi_sites[running->point->function].region);
    call->in_region = false;
}

static void leave_now(thread *self, invocation *running)
{
    if (!running->call.writer || thread_hold(self) != SESSION_TRACING)
        return;
    running->call.time = tarc_now(running->call.writer);
    leave(running);
}

static inline void trace(thread *self, invocation *running)
{
    hook *handler = session.hooks->hooks[running->call.function->behaviour];
    enter(self, running, handler != NULL);
    if (handler && running->point->binding == BINDING_C) {
        handler(&running->call);
    } else {
        self->fortran = handler ? running : NULL;
        proceed(&running->call);
    }
    leave(running);
}

static void start_tracing(thread *self, invocation *running)
{
    uint64_t began = monotonic_nanoseconds();
    call_target(running);
    session_begin();
    site *place = &mpi_sites[running->point->function];
    if (thread_hold(self) == SESSION_TRACING && !place->excluded && !session.paused) {
        tarc_enter_at(self->writer, earlier_time(began), site_region(place));
        tarc_leave(self->writer, site_region(place));
    }
}

/* The archive is closed with MPI's help, so the region ends when all ranks have arrived. */
static void stop_tracing(thread *self, invocation *running)
{
    if (thread_hold(self) == SESSION_TRACING)
        enter(self, running, false);
    session.hooks->hooks[BEHAVIOUR_FINALIZE](&running->call);
    leave_now(self, running);
    thread_release(self);
    session_end();
    call_target(running);
}

static void control(thread *self, invocation *running, session_state state)
{
    word argument = running->call.arguments[0];
    int level = running->point->binding == BINDING_C ? (int)argument : *(const int *)argument;
    bool was_paused = level < 0 ? session.paused : atomic_exchange(&session.paused, level == 0);
    if (state == SESSION_TRACING && level >= 0 && was_paused != (level == 0)) {
        tarc_writer *writer = thread_writer(self);
        tarc_write_measurement_on_off(writer, tarc_now(writer),
                                      was_paused ? TARC_MEASUREMENT_ON : TARC_MEASUREMENT_OFF);
    }
    thread_release(self);
    call_target(running);
}

/* Also runs when an error handler throws a C++ exception through the call. */
static inline void come_out(invocation *const *running)
{
    thread *self = &this_thread;
    if (__builtin_expect((*running)->call.in_region, 0))
        leave_now(self, *running);
    self->fortran = NULL;
    thread_release(self);
    self->inside = false;
}

static inline void run_outermost(thread *self, invocation *outermost)
{
    __attribute__((cleanup(come_out))) invocation *const running = outermost;
    self->inside = true;
    session_state state = thread_hold(self);
    behaviour kind = running->call.function->behaviour;
    if (kind == BEHAVIOUR_PCONTROL) {
        control(self, running, state);
    } else if (state == SESSION_TRACING) {
        trace(self, running);
    } else {
        thread_release(self);
        if (kind == BEHAVIOUR_INIT && session_is(SESSION_EARLY))
            start_tracing(self, running);
        else
            call_target(running);
    }
}

/* A call that MPI, another tool or a callback makes, or one to a PMPI_ name. */
static void run_inner(thread *self, invocation *running)
{
    const mpi_function *function = running->call.function;
    const invocation *outer = self->fortran;
    bool is_awaited = outer && outer->call.function->base == function->base;
    /* Libraries free communicators in attribute callbacks, and MPI reuses the handles. */
    bool is_needed = function->behaviour == BEHAVIOUR_FREE_COMM;
    if (function->behaviour == BEHAVIOUR_INIT && !self->inside)
        warn_once("running untraced: MPI was started through %s, so another tool or a static "
                  "binding is in front of the tracer",
                  running->point->symbols[0]);
    if (running->point->binding == BINDING_FORTRAN || !(is_awaited || is_needed)) {
        call_target(running);
        return;
    }
    if (thread_hold(self) != SESSION_TRACING) {
        thread_release(self);
        call_target(running);
        return;
    }
    if (is_awaited) {
        self->fortran = NULL;
        running->call.writer = outer->call.writer;
        running->call.in_region = outer->call.in_region;
        running->call.time = running->call.began = outer->call.began;
    }
    session.hooks->hooks[function->behaviour](&running->call);
    thread_release(self);
}

word intercept(unsigned entry, word *arguments)
{
    thread *self = &this_thread;
    const entry_point *point = &entry_points[entry];
    invocation running = {
        .call = {&mpi_functions[point->function], arguments, .proceed = proceed},
        .point = point,
        .error_number = errno,
    };
    running.target = atomic_load_explicit(&entry_targets[entry], memory_order_relaxed);
    if (__builtin_expect(!running.target, 0))
        running.target = find_target(entry);

    if (session_is(SESSION_OVER)) {
        call_target(&running);
    } else if (running.call.function->behaviour == BEHAVIOUR_FINALIZE &&
               session_is(SESSION_TRACING)) {
        /* Even from an error handler, or after a longjmp out of one: the others wait for it. */
        self->inside = true;
        stop_tracing(self, &running);
    } else if (self->inside || point->binding == BINDING_PROFILING) {
        run_inner(self, &running);
    } else {
        run_outermost(self, &running);
    }
    errno = running.error_number;
    return running.result;
}
