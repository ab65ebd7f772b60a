/* Where every MPI call of the program arrives.
 *
 * Only the outermost call of a thread is a region. A Fortran call is passed to MPI's own binding,
 * and its hook runs when that binding calls the C function of the same name: so hooks see C
 * handles, statuses and sentinels in every language. */
#include "dispatch.h"
#include "invocation.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

static THREAD_LOCAL unsigned outermost_entry;   /* while the thread is inside */
static THREAD_LOCAL const mpi_call *in_fortran; /* one that is about to reach the C library */

static const mpi_function *function_of(unsigned entry)
{
    return &mpi_functions[entry_points[entry].function];
}

static shape shape_of(unsigned entry)
{
    return function_of(entry)->flags & FUNCTION_REAL ? SHAPE_REAL
                                                     : shape_for(entry_points[entry].words);
}

static void hook_nothing(mpi_call *call)
{
    proceed(call);
}

static void leave_fortran(mpi_call *const *call)
{
    (void)call;
    in_fortran = NULL;
}

static void hook_fortran(mpi_call *call)
{
    __attribute__((cleanup(leave_fortran))) mpi_call *awaited = call;
    in_fortran = awaited;
    proceed(call);
}

static inline tarc_id region_at(site *callee, const void *caller)
{
    return callee ? site_region(site_at(callee, caller)) : TARC_NO_ID;
}

static site *callee_of(unsigned entry)
{
    site *place = &mpi_sites[entry_points[entry].function];
    return place->excluded ? NULL : place;
}

static inline bool is_paused(void)
{
    return atomic_load_explicit(&session.paused, memory_order_relaxed);
}

static word run_any(thread *self, const route *way, word *arguments, tarc_id region)
{
    __attribute__((cleanup(come_out))) visit inside = {self, &session.state, TARC_NO_ID};
    mpi_call call = new_call(self, way, way->function, way->shape, arguments);
    if (!is_paused()) {
        enter_call(&call, thread_writer(self), region);
        inside.open_region = region;
    }
    way->handler(&call);
    return leave_call(&call, &inside);
}

static __attribute__((noinline)) word follow_slowly(thread *self, const route *way, word *arguments,
                                                    const void *caller)
{
    tarc_id region = is_paused() ? TARC_NO_ID : region_at(way->callee, caller);
    runner *run = way->run;
    return (region != TARC_NO_ID && self->writer ? run : run_any)(self, way, arguments, region);
}

/* Each way out is a jump, so that it needs no frame. */
static inline word follow(thread *self, const route *way, runner *run, word *arguments,
                          const void *caller)
{
    const site *place = site_at_hand(way->callee, caller);
    tarc_id region =
        place ? atomic_load_explicit(&place->region, memory_order_acquire) : TARC_NO_ID;
    if (__builtin_expect(region == TARC_NO_ID || is_paused() || !self->writer, 0))
        return follow_slowly(self, way, arguments, caller);
    return run(self, way, arguments, region);
}

static runner *runner_for(unsigned entry)
{
    for (const shortcut *each = loaded_hooks->shortcuts; each->name; each++)
        if (strcmp(each->name, entry_points[entry].symbols[0]) == 0)
            return each->run;
    return run_any;
}

/* NULL if its calls have nothing to record. The thread holds the archive. */
static runner *pave(unsigned entry)
{
    static pthread_mutex_t paving_lock = PTHREAD_MUTEX_INITIALIZER;
    route *way = &routes[entry];
    hook *handler = loaded_hooks->hooks[function_of(entry)->behaviour];
    if (!way->target || (!handler && !callee_of(entry)))
        return NULL;
    pthread_mutex_lock(&paving_lock);
    if (!way->run) {
        way->state = &session.state;
        way->callee = callee_of(entry);
        way->handler = !handler                                   ? hook_nothing
                       : entry_points[entry].binding == BINDING_C ? handler
                                                                  : hook_fortran;
        way->function = function_of(entry);
        way->shape = shape_of(entry);
        way->run = runner_for(entry);
    }
    pthread_mutex_unlock(&paving_lock);
    return way->run;
}

static struct {
    mpi_call *call; /* stays set */
    tarc_id region;
} finalizing;

static void stop_tracing(void)
{
    thread *self = &this_thread;
    mpi_call *call = finalizing.call;
    if (!call || !session_is(SESSION_TRACING))
        return;
    int error_number = errno;
    thread_hold(self);
    if (call->writer) /* callbacks may have recorded since */
        call->time = tarc_now(call->writer);
    loaded_hooks->hooks[BEHAVIOUR_FINALIZE](call);
    if (call->in_region)
        tarc_leave(call->writer, finalizing.region);
    thread_release(self);
    recording_end();
    loaded_hooks->close();
    errno = error_number;
}

/* The region ends when all ranks have arrived, since the archive is closed with MPI's help. */
static void finalize(thread *self, mpi_call *call, unsigned entry, const void *caller)
{
    self->inside = true;
    outermost_entry = entry;
    if (thread_hold(self) == SESSION_TRACING && !is_paused()) {
        finalizing.region = region_at(callee_of(entry), caller);
        enter_call(call, thread_writer(self), finalizing.region);
    }
    thread_release(self);
    finalizing.call = call;
    call_target(call);
    if (session_is(SESSION_TRACING)) {
        recording_end();
        warn_once("the trace has its events but is not closed: a delete callback of MPI_COMM_SELF "
                  "failed in MPI_Finalize");
    }
}

static void start(thread *self, mpi_call *call, unsigned entry, const void *caller)
{
    static atomic_bool has_world;
    bool by_session = call->function->detail == START_SESSION;
    /* earlier_time() is only for what came before the archive. */
    tarc_writer *open = thread_hold(self) == SESSION_TRACING ? thread_writer(self) : NULL;
    uint64_t began = open ? tarc_now(open) : monotonic_nanoseconds();
    thread_release(self);
    call_target(call);
    if (by_session || !atomic_exchange(&has_world, true))
        begin_with_mpi(by_session, stop_tracing);
    if (!loaded_hooks || thread_hold(self) != SESSION_TRACING || is_paused())
        return;
    tarc_id region = region_at(callee_of(entry), caller);
    if (region != TARC_NO_ID) {
        tarc_enter_at(thread_writer(self), open ? began : earlier_time(began), region);
        tarc_leave(self->writer, region);
    }
}

static void control(const mpi_call *call, unsigned entry)
{
    word argument = call->arguments[1];
    int level = entry_points[entry].binding == BINDING_C ? (int)argument : *(const int *)argument;
    if (level >= 0)
        recording_pause(level == 0);
}

static void run_outermost(thread *self, mpi_call *call, unsigned entry, const void *caller)
{
    __attribute__((cleanup(come_out), unused)) visit inside = {self, &session.state, TARC_NO_ID};
    behaviour kind = call->function->behaviour;
    runner *run;
    self->inside = true;
    outermost_entry = entry;
    if (kind == BEHAVIOUR_INIT) {
        start(self, call, entry, caller);
    } else if (kind != BEHAVIOUR_PCONTROL && kind != BEHAVIOUR_FINALIZE && loaded_hooks &&
               thread_hold(self) == SESSION_TRACING && (run = pave(entry))) {
        errno = call->error_number;
        call->result = follow(self, &routes[entry], run, call->arguments, caller);
        call->error_number = errno;
    } else {
        if (kind == BEHAVIOUR_PCONTROL)
            control(call, entry);
        thread_release(self);
        call_target(call);
    }
}

/* MPI reuses the handles of these, whoever frees them. */
static bool frees_object(behaviour kind)
{
    return kind == BEHAVIOUR_FREE_COMM || kind == BEHAVIOUR_FREE_WINDOW ||
           kind == BEHAVIOUR_CLOSE_FILE;
}

static bool ends_requests(behaviour kind)
{
    return kind == BEHAVIOUR_COMPLETE || kind == BEHAVIOUR_PEEK || kind == BEHAVIOUR_CANCEL ||
           kind == BEHAVIOUR_FREE_REQUEST;
}

static bool passes_messages(behaviour kind)
{
    return kind == BEHAVIOUR_SEND || kind == BEHAVIOUR_RECEIVE || kind == BEHAVIOUR_EXCHANGE ||
           kind == BEHAVIOUR_PROBE || kind == BEHAVIOUR_MATCHED_RECEIVE || kind == BEHAVIOUR_START;
}

/* A callback's messages must be recorded for the program's others to match. Not so those of which
 * MPI or another tool builds the outer call. */
static bool has_own_events(const thread *self, unsigned entry)
{
    const mpi_function *function = function_of(entry);
    const mpi_function *outer = self->inside ? function_of(outermost_entry) : NULL;
    binding form = entry_points[entry].binding;
    if (ends_requests(function->behaviour))
        return form == BINDING_C ||
               (form == BINDING_PROFILING && !(outer && outer->base == function->base));
    return passes_messages(function->behaviour) && form != BINDING_PROFILING && outer &&
           !passes_messages(outer->behaviour) && outer->behaviour != BEHAVIOUR_COLLECTIVE;
}

static void leave_inner(const uintptr_t *was_inside)
{
    thread_release(&this_thread);
    this_thread.inside = *was_inside;
}

/* A call that MPI, another tool or a callback makes, or one to a PMPI_ name. */
static void run_inner(thread *self, mpi_call *call, unsigned entry)
{
    const entry_point *point = &entry_points[entry];
    behaviour kind = call->function->behaviour;
    bool is_fortran = point->binding == BINDING_FORTRAN;
    const mpi_call *outer = in_fortran;
    bool is_awaited = !is_fortran && outer && outer->function->base == call->function->base;
    bool has_events = !is_awaited && has_own_events(self, entry);
    if (kind == BEHAVIOUR_INIT && !self->inside && !loaded_hooks)
        warn_once("running untraced: MPI was started through %s, so another tool or a static "
                  "binding is in front of the tracer",
                  point->symbols[0]);
    if (!(is_awaited || has_events || (frees_object(kind) && !is_fortran)) || !loaded_hooks ||
        self->writing) {
        call_target(call);
        return;
    }
    __attribute__((cleanup(leave_inner), unused)) uintptr_t was_inside = self->inside;
    self->inside = true;
    if (!was_inside)
        outermost_entry = entry;
    if (thread_hold(self) != SESSION_TRACING) {
        thread_release(self);
        call_target(call);
        return;
    }
    call->is_inner = !is_awaited || outer->is_inner;
    if (is_awaited) {
        in_fortran = NULL;
        call->writer = outer->writer;
        call->in_region = outer->in_region;
        call->time = call->began = outer->began;
    } else if (has_events && !is_paused()) {
        enter_call(call, thread_writer(self), TARC_NO_ID);
    }
    (is_fortran ? hook_fortran : loaded_hooks->hooks[kind])(call);
}

/* Code that was loaded since may be about to ask which functions there are. */
static void *prepare_first_call(unsigned entry)
{
    hide_absent_functions();
    return find_target(entry);
}

static __attribute__((noinline)) word intercept_slowly(unsigned entry, word *arguments,
                                                       const void *caller)
{
    thread *self = &this_thread;
    mpi_call call = {.function = function_of(entry),
                     .arguments = arguments,
                     .shape = shape_of(entry),
                     .target = atomic_load_explicit(&routes[entry].target, memory_order_relaxed),
                     .thread = self,
                     .state = &session.state,
                     .errno_place = &errno,
                     .error_number = errno};
    if (!call.target)
        call.target = SHELTERED(prepare_first_call, entry);

    /* MPI_Finalize even from an error handler, or after a longjmp out of one: the others wait. */
    if (session_is(SESSION_OVER))
        call_target(&call);
    else if (call.function->behaviour == BEHAVIOUR_FINALIZE && session.closes_together &&
             !finalizing.call)
        finalize(self, &call, entry, caller);
    else if (self->inside || entry_points[entry].binding == BINDING_PROFILING)
        run_inner(self, &call, entry);
    else
        run_outermost(self, &call, entry, caller);
    errno = call.error_number;
    return call.result;
}

word intercept(word origin, word *arguments)
{
    unsigned entry = origin & ((1u << ENTRY_BITS) - 1);
    const void *caller = (const void *)(origin >> ENTRY_BITS);
    thread *self = &this_thread;
    const route *way = &routes[entry];
    runner *run = atomic_load_explicit(&way->run, memory_order_acquire);
    if (__builtin_expect(run && !self->inside && self->listed, 1)) {
        self->inside = true;
        outermost_entry = entry;
        if (__builtin_expect(thread_hold_again(self) == SESSION_TRACING, 1))
            return follow(self, way, run, arguments, caller);
        thread_release(self);
        self->inside = false;
    }
    return intercept_slowly(entry, arguments, caller);
}
