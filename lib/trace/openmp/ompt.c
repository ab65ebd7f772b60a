/* The tracer as an OMPT tool. The types and numbers are those of chapter 4 of OpenMP 5.1, whose
 * header gcc does not have. */
#include "ompt.h"
#include "constructs.h"
#include "runtimes.h"

#include <dlfcn.h>

typedef union ompt_data {
    task task;
    crew *crew;
} ompt_data;

typedef void ompt_function(void);
typedef ompt_function *ompt_lookup(const char *name);

typedef struct ompt_tool {
    int (*initialize)(ompt_lookup *lookup, int initial_device, ompt_data *tool_data);
    void (*finalize)(ompt_data *tool_data);
    ompt_data tool_data;
} ompt_tool;

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_REGION_WAIT = 16,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27
};
enum { SCOPE_BEGIN = 1 };
enum { PARALLEL_LEAGUE = 0x40000000 };
enum { TASK_INITIAL = 1, TASK_EXPLICIT = 4, TASK_TASKWAIT = 0x10, TASK_UNTIED = 0x10000000 };
enum { MUTEX_ORDERED = 7 };
enum {
    STATUS_COMPLETE = 1,
    STATUS_YIELD = 2,
    STATUS_CANCEL = 3,
    STATUS_DETACH = 4,
    STATUS_SWITCH = 7,
    STATUS_TASKWAIT_COMPLETE = 8
};
enum {
    SYNC_BARRIER = 1,
    SYNC_BARRIER_IMPLICIT = 2,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP = 6,
    SYNC_REDUCTION = 7,
    SYNC_BARRIER_IMPLICIT_PARALLEL = 9,
    SYNC_BARRIER_TEAMS = 10
};

atomic_bool is_ompt_tool;
THREAD_LOCAL struct passed_on passed_on;

static const void *place_of(construct what, const void *caller)
{
    const void *told = passed_on.what == what ? passed_on.place : NULL;
    passed_on.place = NULL;
    return told ? told : place_outside_tracer(caller);
}

static void on_parallel_begin(ompt_data *parent, const void *frame, ompt_data *region,
                              unsigned threads_wanted, int flags, const void *caller)
{
    (void)parent, (void)frame;
    region->crew =
        flags & PARALLEL_LEAGUE ? NULL : parallel_fork(place_of(PARALLEL, caller), threads_wanted);
    if (region->crew)
        region->crew->work.origin = caller;
}

static void on_parallel_end(ompt_data *region, ompt_data *parent, int flags, const void *caller)
{
    (void)parent, (void)flags, (void)caller;
    if (region && region->crew)
        parallel_join();
}

static void on_implicit_task(int endpoint, ompt_data *region, ompt_data *own, unsigned size,
                             unsigned member, int flags)
{
    (void)own;
    if (endpoint != SCOPE_BEGIN)
        return;
    if (flags & TASK_INITIAL)
        team_forget(true);
    else if (region && region->crew)
        team_begin(region->crew, member, size);
    else if (member > 0)
        team_forget(false);
}

/* Before OpenMP 5.1 it has no kind of its own, but no place either, or else that of the region. */
static bool closes_region(int kind, const void *caller)
{
    if (kind != SYNC_BARRIER && kind != SYNC_BARRIER_IMPLICIT)
        return kind == SYNC_BARRIER_IMPLICIT_PARALLEL;
    const crew *forked = team_crew();
    return !caller || (forked && forked->work.origin == caller);
}

static void on_wait(int kind, int endpoint, ompt_data *region, ompt_data *waiter,
                    const void *caller)
{
    (void)region, (void)waiter;
    construct what = kind == SYNC_TASKWAIT    ? TASKWAIT
                     : kind == SYNC_TASKGROUP ? TASKGROUP
                                              : BARRIER;
    if (kind == SYNC_REDUCTION || kind == SYNC_BARRIER_TEAMS)
        return;
    if (endpoint != SCOPE_BEGIN)
        construct_end(what);
    else if (closes_region(kind, caller))
        team_close();
    else
        wait_begin(what, place_of(what, caller));
}

static void on_mutex_acquire(int kind, unsigned hint, unsigned method, uint64_t mutex,
                             const void *caller)
{
    (void)hint, (void)method, (void)mutex;
    if (kind == MUTEX_ORDERED)
        wait_begin(ORDERED, place_of(ORDERED, caller));
}

static void on_mutex_acquired(int kind, uint64_t mutex, const void *caller)
{
    (void)mutex, (void)caller;
    if (kind == MUTEX_ORDERED)
        construct_end(ORDERED);
}

/* A wait for dependences comes as a task that never runs. */
static void on_task_create(ompt_data *parent, const void *frame, ompt_data *made, int flags,
                           int has_dependences, const void *caller)
{
    (void)parent, (void)frame, (void)has_dependences;
    if (flags & TASK_TASKWAIT)
        wait_begin(TASKWAIT, place_of(TASKWAIT, caller));
    else if (flags & TASK_EXPLICIT)
        made->task = task_create(place_of(TASK, caller), flags & TASK_UNTIED);
}

static void on_task_schedule(ompt_data *prior, int status, ompt_data *next)
{
    if (status == STATUS_TASKWAIT_COMPLETE)
        construct_end(TASKWAIT);
    else if (prior &&
             (status == STATUS_COMPLETE || status == STATUS_CANCEL || status == STATUS_DETACH))
        task_end(prior->task);
    else if (prior && next && (status == STATUS_SWITCH || status == STATUS_YIELD) &&
             !task_suspend(prior->task, next->task))
        task_begin(&next->task);
}

static int initialize(ompt_lookup *lookup, int initial_device, ompt_data *tool_data)
{
    (void)initial_device, (void)tool_data;
    int (*set)(int, ompt_function *) = (int (*)(int, ompt_function *))lookup("ompt_set_callback");
    if (!set)
        return 0;
    set(ON_PARALLEL_BEGIN, (ompt_function *)on_parallel_begin);
    set(ON_PARALLEL_END, (ompt_function *)on_parallel_end);
    set(ON_IMPLICIT_TASK, (ompt_function *)on_implicit_task);
    set(ON_SYNC_REGION_WAIT, (ompt_function *)on_wait);
    set(ON_MUTEX_ACQUIRE, (ompt_function *)on_mutex_acquire);
    set(ON_MUTEX_ACQUIRED, (ompt_function *)on_mutex_acquired);
    set(ON_TASK_CREATE, (ompt_function *)on_task_create);
    set(ON_TASK_SCHEDULE, (ompt_function *)on_task_schedule);
    is_ompt_tool = true;
    return 1;
}

static void finalize(ompt_data *tool_data)
{
    (void)tool_data;
}

/* A runtime takes one tool. Given none, it goes on to those of OMP_TOOL_LIBRARIES. */
TARC_API ompt_tool *ompt_start_tool(unsigned version, const char *runtime_name)
{
    static ompt_tool tracer = {initialize, finalize, {.crew = NULL}};
    runtime_introduce(runtime_name);
    __typeof__(&ompt_start_tool) next = dlsym(RTLD_NEXT, "ompt_start_tool");
    if (!next)
        (void)dlerror();
    ompt_tool *users = next ? next(version, runtime_name) : NULL;
    if (!openmp_is_recorded())
        return users;
    if (!users && !setting("OMP_TOOL_LIBRARIES"))
        return &tracer;
    warn_once("OpenMP is not recorded: its runtime takes one OMPT tool, and the program has %s",
              users ? "its own" : "one in OMP_TOOL_LIBRARIES");
    return users;
}
