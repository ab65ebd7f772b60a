/* The entry points that gcc's code calls. One that is not recorded here is passed on last, so that
 * the runtime still sees who made it. */
#include "constructs.h"
#include "ompt.h"
#include "runtimes.h"

#include <alloca.h>
#include <string.h>

typedef void outlined(void *data);

/* Without data on its stack, the caller may have jumped here. The function is then the only clue.
 */
static const void *place_of_construct(const void *caller, outlined *function, const void *data)
{
    return data ? caller : (const char *)function + 1;
}

static ALWAYS_INLINE bool is_ours(const runtime *target, construct what, const void *place)
{
    if (!target->has_ompt)
        return openmp_is_recorded();
    passed_on = (struct passed_on){what, place};
    return false;
}

static int ask(const runtime *target, size_t entry)
{
    return ((int (*)(void))target->entries[entry])();
}

static ALWAYS_INLINE void run(const runtime *target, outlined *function, void *data)
{
    const runtime *outer = running_runtime;
    running_runtime = target;
    function(data);
    running_runtime = outer;
}

static void begin_member(crew *forked)
{
    const runtime *target = forked->work.origin;
    team_begin(forked, (unsigned)ask(target, ENTRY_omp_get_thread_num),
               (unsigned)ask(target, ENTRY_omp_get_num_threads));
}

static void run_member(void *context)
{
    crew *forked = context;
    begin_member(forked);
    run(forked->work.origin, forked->work.function, forked->work.data);
    team_close();
}

static crew *fork_crew(const runtime *target, const void *caller, outlined *function, void *data,
                       unsigned threads)
{
    const void *place = place_of_construct(caller, function, data);
    if (!is_ours(target, PARALLEL, place))
        return NULL;
    crew *forked =
        parallel_fork(place, threads ? threads : (unsigned)ask(target, ENTRY_omp_get_max_threads));
    if (forked)
        forked->work = (assignment){NULL, function, data, target};
    return forked;
}

#define FORKS(name, PARAMETERS, ARGUMENTS, AFTERWARDS)                                             \
    TARC_API void name(outlined *function, void *data, LIST PARAMETERS)                            \
    {                                                                                              \
        const runtime *target = runtime_for((const void *)function);                               \
        crew *forked = fork_crew(target, CALLER, function, data, threads);                         \
        if (!forked)                                                                               \
            return REAL(target, name)(function, data, LIST ARGUMENTS);                             \
        REAL(target, name)(run_member, forked, LIST ARGUMENTS);                                    \
        (AFTERWARDS);                                                                              \
    }

#define FORKS_AND_JOINS(name, PARAMETERS, ARGUMENTS)                                               \
    FORKS(name, (LIST PARAMETERS, unsigned flags), (LIST ARGUMENTS, flags), parallel_join())

/* Before gcc 4.9 the caller runs its own part, and then calls GOMP_parallel_end(). */
#define FORKS_BOTH_WAYS(name, PARAMETERS, ARGUMENTS)                                               \
    FORKS_AND_JOINS(name, PARAMETERS, ARGUMENTS)                                                   \
    FORKS(name##_start, PARAMETERS, ARGUMENTS, begin_member(forked))

#define LOOP(DEFINE, name)                                                                         \
    DEFINE(name, (unsigned threads, long start, long end, long step), (threads, start, end, step))
#define CHUNKED_LOOP(DEFINE, name)                                                                 \
    DEFINE(name, (unsigned threads, long start, long end, long step, long chunk),                  \
           (threads, start, end, step, chunk))

FORKS_BOTH_WAYS(GOMP_parallel, (unsigned threads), (threads))
FORKS_BOTH_WAYS(GOMP_parallel_sections, (unsigned threads, unsigned count), (threads, count))
CHUNKED_LOOP(FORKS_BOTH_WAYS, GOMP_parallel_loop_static)
CHUNKED_LOOP(FORKS_BOTH_WAYS, GOMP_parallel_loop_dynamic)
CHUNKED_LOOP(FORKS_BOTH_WAYS, GOMP_parallel_loop_guided)
CHUNKED_LOOP(FORKS_AND_JOINS, GOMP_parallel_loop_nonmonotonic_dynamic)
CHUNKED_LOOP(FORKS_AND_JOINS, GOMP_parallel_loop_nonmonotonic_guided)
LOOP(FORKS_BOTH_WAYS, GOMP_parallel_loop_runtime)
LOOP(FORKS_AND_JOINS, GOMP_parallel_loop_nonmonotonic_runtime)
LOOP(FORKS_AND_JOINS, GOMP_parallel_loop_maybe_nonmonotonic_runtime)

TARC_API unsigned GOMP_parallel_reductions(outlined *function, void *data, unsigned threads,
                                           unsigned flags)
{
    const runtime *target = runtime_for((const void *)function);
    crew *forked = fork_crew(target, CALLER, function, data, threads);
    if (!forked)
        return REAL(target, GOMP_parallel_reductions)(function, data, threads, flags);
    forked->work.reductions = *(void **)data;
    unsigned size = REAL(target, GOMP_parallel_reductions)(run_member, forked, threads, flags);
    parallel_join();
    return size;
}

TARC_API void GOMP_parallel_end(void)
{
    const runtime *target = runtime_for(CALLER);
    if (!is_ours(target, PARALLEL, NULL))
        return REAL(target, GOMP_parallel_end)();
    team_close();
    REAL(target, GOMP_parallel_end)();
    parallel_join();
}

static void end_wait(const construct *what)
{
    construct_end(*what);
}

#define WAITS(RESULT, name, PARAMETERS, ARGUMENTS, WHAT)                                           \
    TARC_API RESULT name PARAMETERS                                                                \
    {                                                                                              \
        const runtime *target = runtime_for(CALLER);                                               \
        if (!is_ours(target, WHAT, place_outside_tracer(CALLER)))                                  \
            return REAL(target, name)(LIST ARGUMENTS);                                             \
        __attribute__((cleanup(end_wait))) const construct what = (WHAT);                          \
        wait_begin(what, place_outside_tracer(CALLER));                                            \
        return REAL(target, name)(LIST ARGUMENTS);                                                 \
    }

WAITS(void, GOMP_barrier, (void), (), BARRIER)
WAITS(bool, GOMP_barrier_cancel, (void), (), BARRIER)
WAITS(void, GOMP_loop_end, (void), (), BARRIER)
WAITS(bool, GOMP_loop_end_cancel, (void), (), BARRIER)
WAITS(void, GOMP_sections_end, (void), (), BARRIER)
WAITS(bool, GOMP_sections_end_cancel, (void), (), BARRIER)
WAITS(void *, GOMP_single_copy_start, (void), (), COPYPRIVATE)
WAITS(void, GOMP_single_copy_end, (void *data), (data), COPYPRIVATE)
WAITS(void, GOMP_ordered_start, (void), (), ORDERED)
WAITS(void, GOMP_taskwait, (void), (), TASKWAIT)
WAITS(void, GOMP_taskwait_depend, (void **dependences), (dependences), TASKWAIT)
WAITS(void, GOMP_taskgroup_end, (void), (), TASKGROUP)

typedef void copier(void *to, void *from);

enum { TASKLOOP_NOGROUP = 1 << 11, TASKLOOP_REDUCTION = 1 << 12, TASK_DETACH = 1 << 13 };

/* It goes in front of a task's data, and libgomp copies and frees both. A copier is used only where
 * the program has one, since a task that has been through one can no longer be cancelled. */
typedef struct parcel {
    uintptr_t head[3]; /* libgomp's: an event to fulfil; or a loop's bounds and reductions */
    size_t head_bytes; /* that libgomp fills in for the task */
    size_t offset;     /* of the data */
    const runtime *target;
    outlined *function;
    copier *copy;
    void *original;
    const void *loop_place; /* libgomp does not say how many tasks a loop becomes */
    task task;
} parcel;

static void run_task(void *context)
{
    const parcel *own = context;
    void *data = (char *)context + own->offset;
    memcpy(data, own->head, own->head_bytes);
    task running = own->loop_place ? task_begin_new(own->loop_place) : own->task;
    if (!own->loop_place)
        task_begin(&running);
    run(own->target, own->function, data);
    task_end(running);
}

static void copy_parcel(void *to, void *from)
{
    parcel *copied = memcpy(to, from, sizeof *copied);
    if (!copied->loop_place) {
        memcpy(copied->original, copied->head, copied->head_bytes);
        copied->head_bytes = 0;
    }
    copied->copy((char *)to + copied->offset, copied->original);
}

static long aligned(long size, long alignment)
{
    return (size + alignment - 1) & -alignment;
}

/* Gives the bytes that pack() needs. Data that has no copier is a few scalars. */
static size_t plan(parcel *wanted, long size, long *alignment)
{
    *alignment = *alignment > (long)_Alignof(parcel) ? *alignment : (long)_Alignof(parcel);
    wanted->offset = (size_t)aligned(sizeof *wanted, *alignment);
    return wanted->offset + (size_t)*alignment + (wanted->copy ? 0 : (size_t)size);
}

static parcel *pack(void *room, const parcel *wanted, long size, long alignment)
{
    parcel *packed = (parcel *)((char *)room + (-(uintptr_t)room & (uintptr_t)(alignment - 1)));
    *packed = *wanted;
    if (!wanted->copy && wanted->original)
        memcpy((char *)packed + packed->offset, wanted->original, (size_t)size);
    return packed;
}

TARC_API void GOMP_task(outlined *function, void *data, copier *copy, long size, long alignment,
                        bool deferrable, unsigned flags, void **dependences, int priority,
                        void *event)
{
    const runtime *target = runtime_for((const void *)function);
    const void *place = place_of_construct(CALLER, function, data);
    task made = is_ours(target, TASK, place) ? task_create(place, false) : (task){.word = 0};
    if (!made.word)
        return REAL(target, GOMP_task)(function, data, copy, size, alignment, deferrable, flags,
                                       dependences, priority, event);
    parcel wanted = {.head_bytes = flags & TASK_DETACH && data ? sizeof(void *) : 0,
                     .target = target,
                     .function = function,
                     .copy = copy,
                     .original = data,
                     .task = made};
    size_t room = plan(&wanted, size, &alignment);
    void *stack = alloca(room);
    REAL(target, GOMP_task)
    (run_task, pack(stack, &wanted, size, alignment), copy ? copy_parcel : NULL,
     (long)wanted.offset + size, alignment, deferrable, flags, dependences, priority, event);
}

static parcel loop_parcel(const runtime *target, const void *place, outlined *function, void *data,
                          copier *copy, unsigned flags)
{
    parcel wanted = {.head_bytes = 2 * sizeof(long),
                     .target = target,
                     .function = function,
                     .copy = copy,
                     .original = data,
                     .loop_place = place};
    if (flags & TASKLOOP_REDUCTION)
        wanted.head[2] = ((const uintptr_t *)data)[2];
    return wanted;
}

#define TASKLOOP(name, TYPE)                                                                       \
    TARC_API void name(outlined *function, void *data, copier *copy, long size, long alignment,    \
                       unsigned flags, unsigned long tasks, int priority, TYPE start, TYPE end,    \
                       TYPE step)                                                                  \
    {                                                                                              \
        const runtime *target = runtime_for((const void *)function);                               \
        if (!is_ours(target, TASKGROUP, CALLER))                                                   \
            return REAL(target, name)(function, data, copy, size, alignment, flags, tasks,         \
                                      priority, start, end, step);                                 \
        parcel wanted = loop_parcel(target, CALLER, function, data, copy, flags);                  \
        size_t room = plan(&wanted, size, &alignment);                                             \
        void *stack = alloca(room);                                                                \
        if (!(flags & TASKLOOP_NOGROUP))                                                           \
            wait_begin(TASKGROUP, CALLER);                                                         \
        REAL(target, name)                                                                         \
        (run_task, pack(stack, &wanted, size, alignment), copy ? copy_parcel : NULL,               \
         (long)wanted.offset + size, alignment, flags, tasks, priority, start, end, step);         \
        if (!(flags & TASKLOOP_NOGROUP))                                                           \
            construct_end(TASKGROUP);                                                              \
    }

TASKLOOP(GOMP_taskloop, long)
TASKLOOP(GOMP_taskloop_ull, unsigned long long)
