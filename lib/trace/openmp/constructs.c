/* No runtime says when a worker leaves the barrier that closes a region. So the worker gives up its
 * seat there, and the seat's next occupant writes that end, at the time of the leader's join. */
#include "constructs.h"
#include "locks.h"

#include <errno.h>
#include <pthread.h>

#define KIND(NAME, ROLE, USE)                                                                      \
    {                                                                                              \
        .name = (NAME), .symbol = (NAME), .paradigm = TARC_PARADIGM_OPENMP,                        \
        .role = TARC_REGION_ROLE_##ROLE, .use = SITE_##USE                                         \
    }

static site kinds[FORK] = {
    [PARALLEL] = KIND("omp parallel", PARALLEL, CONSTRUCT),
    [IMPLICIT_BARRIER] = KIND("omp implicit barrier", IMPLICIT_BARRIER, CALL),
    [IDLE] = KIND("omp idle", ARTIFICIAL, CALL),
    [BARRIER] = KIND("omp barrier", BARRIER, CALL),
    [COPYPRIVATE] = KIND("omp copyprivate", BARRIER, CALL),
    [TASK] = KIND("omp task", TASK, CONSTRUCT),
    [TASKWAIT] = KIND("omp taskwait", TASK_WAIT, CALL),
    [TASKGROUP] = KIND("omp taskgroup", TASK_WAIT, CALL),
    [CRITICAL] = KIND("omp critical", CRITICAL, CALL),
    [CRITICAL_SECTION] = KIND("omp critical section", CRITICAL_SBLOCK, CONSTRUCT),
    [ORDERED] = KIND("omp ordered", ORDERED, CALL),
    [SET_LOCK] = KIND("omp_set_lock", WRAPPER, CALL),
    [SET_NEST_LOCK] = KIND("omp_set_nest_lock", WRAPPER, CALL),
};

static THREAD_LOCAL struct {
    lane *current, *own;
    bool is_worker; /* and so records nothing while it has no seat */
    int error_number;

    /* The seat that it gave up at a closing barrier, where it may yet run tasks. */
    lane *left;
    const crew *left_crew;
    uint64_t left_after; /* the join before */
} here;

static bool is_paused(void)
{
    return atomic_load_explicit(&session.paused, memory_order_relaxed);
}

static ALWAYS_INLINE tarc_id region_at(construct what, const void *place)
{
    site *found = place ? site_at(&kinds[what], place) : &kinds[what];
    return found->excluded ? TARC_NO_ID : site_region(found);
}

/* A time from another thread, or from before the program's regions were left, must not step back.
 */
static uint64_t in_order(const lane *self, uint64_t time)
{
    return time > self->writer->latest_time ? time : self->writer->latest_time;
}

/* NULL if memory ran out. */
static ALWAYS_INLINE scope *push(lane *self, construct what, bool recorded)
{
    if (self->open.count == self->open.capacity && !SHELTERED(lane_grow, self))
        return NULL;
    scope *made = &self->open.at[self->open.count];
    *made = made[-1];
    made->construct = what;
    made->recorded = recorded;
    made->region = TARC_NO_ID;
    made->own_regions = (uint32_t)self->occupant->frames.count;
    atomic_signal_fence(memory_order_seq_cst); /* a handler that calls exit() unwinds it */
    self->open.count++;
    return made;
}

static ALWAYS_INLINE void enter(lane *self, scope *opened, tarc_id region, uint64_t time)
{
    opened->region = region;
    if (region != TARC_NO_ID)
        tarc_enter_at(self->writer, time, region);
}

/* Generation 0 is a member's implicit task. */
static void switch_to(lane *self, const scope *running, tarc_id team_id, uint64_t time)
{
    bool is_explicit = running->task.word != 0;
    tarc_write_thread_task_switch(self->writer, time, is_explicit ? running->task_team : team_id,
                                  is_explicit ? running->task.creator : running->member,
                                  running->task.generation);
}

static ALWAYS_INLINE void leave_own_regions(const lane *self, const scope *around)
{
    if (self->occupant && self->occupant->frames.count > around->own_regions)
        thread_unwind(self->occupant, around->own_regions);
}

/* An untied task that is not `finished` is only suspended. */
static ALWAYS_INLINE void pop(lane *self, uint64_t time, bool finished)
{
    const scope *ending = &self->open.at[--self->open.count];
    tarc_writer *writer = self->writer;
    finished |= ending->construct != TASK || !ending->task.untied;
    if (finished)
        leave_own_regions(self, ending);
    else /* its function has yet to return */
        thread_leave_early(self->occupant, ending->own_regions);
    if (!ending->recorded)
        return;
    time = in_order(self, time);
    if (ending->region != TARC_NO_ID && finished)
        tarc_leave_at(writer, time, ending->region);
    if (ending->construct == PARALLEL) {
        tarc_write_thread_team_end(writer, time, ending->team->id);
    } else if (ending->construct == FORK) {
        tarc_write_thread_join(writer, time, TARC_PARADIGM_OPENMP);
    } else if (ending->construct == CRITICAL_SECTION) {
        tarc_write_thread_release_lock(writer, time, TARC_PARADIGM_OPENMP, ending->lock,
                                       ending->order);
    } else if (ending->construct == TASK) {
        if (finished)
            tarc_write_thread_task_complete(writer, time, ending->task_team, ending->task.creator,
                                            ending->task.generation);
        switch_to(self, &ending[-1], ending->task_team, time);
    }
}

static ALWAYS_INLINE void unwind(lane *self, size_t depth, uint64_t time)
{
    while (self->open.count > depth)
        pop(self, time, false);
}

/* The depth of the innermost such scope, or 0. A wait is looked for only within its task and team;
 * but the runtime may not have said that an untied task is gone. */
static ALWAYS_INLINE size_t depth_of(const lane *self, construct what)
{
    for (size_t depth = self->open.count - 1; depth > 0; depth--) {
        const scope *each = &self->open.at[depth];
        if (each->construct == what)
            return depth;
        if (what != FORK && what != PARALLEL &&
            (each->construct == PARALLEL || (each->construct == TASK && !each->task.untied)))
            break;
    }
    return 0;
}

static ALWAYS_INLINE void end(lane *self, construct what, uint64_t time)
{
    size_t depth = depth_of(self, what);
    if (depth > 0)
        unwind(self, depth, time);
}

static void sit_down(lane *seat, thread *self)
{
    seat->occupant = self;
    seat->displaced = self->writer;
    self->writer = seat->writer;
    here.current = seat;
}

static void stand_up(lane *seat)
{
    seat->occupant->writer = seat->displaced;
    seat->occupant = NULL;
}

/* Ends the last team of a seat that is vacant. It has been idle since, unless the team never ended.
 */
static void catch_up(lane *seat, uint64_t now, bool surely_joined)
{
    if (seat->open.count < 2)
        return;
    const scope *last = &seat->open.at[1];
    uint64_t joined = joined_at(last->crew, last->team);
    bool has_joined = surely_joined || joined >= seat->writer->latest_time;
    tarc_id idle = last->recorded && has_joined ? region_at(IDLE, NULL) : TARC_NO_ID;
    unwind(seat, 1, has_joined ? joined : now);
    if (idle != TARC_NO_ID) {
        tarc_enter_at(seat->writer, in_order(seat, joined), idle);
        tarc_leave_at(seat->writer, in_order(seat, now), idle);
    }
}

static void finish_lane(lane *self)
{
    uint64_t now = tarc_now(self->writer);
    if (!self->occupant)
        return catch_up(self, now, false);
    while (self->open.count > 1)
        pop(self, now, true);
    stand_up(self);
}

static void finish_family(lane *root)
{
    for (lane *each = root; each; each = each->next)
        if (each->writer)
            finish_lane(each);
}

static void finish(thread *ending)
{
    if (!ending) {
        for (lane *root = lanes_first_root(); root; root = root->next_root)
            finish_family(root);
        return;
    }
    if (!ending->writer)
        return;
    if (here.current && here.current != here.own)
        finish_lane(here.current);
    /* A thread that ends inside a region leaves its team running. */
    if (here.own && here.own->open.count > 1) {
        finish_lane(here.own);
        here.own->writer = NULL;
    } else if (here.own) {
        finish_family(here.own);
        lane_free_root(here.own);
    }
    here.current = here.own = NULL;
}

static bool is_switched_on(const char *variable)
{
    const char *text = setting(variable);
    bool is_on = true;
    if (text && parse_switch(text, &is_on) != TARC_OK)
        warn_once("%s is '%s', not 0 or 1; using 1", variable, text);
    return is_on && session_output();
}

/* A library's constructor may get here before the tracer's have run. */
bool openmp_is_recorded(void)
{
    static _Atomic enum { UNREAD, OFF, ON } wanted;
    if (session_is(SESSION_OVER))
        return false;
    if (atomic_load_explicit(&wanted, memory_order_relaxed) == UNREAD)
        wanted = SHELTERED(is_switched_on, "TARC_OPENMP") ? ON : OFF;
    return atomic_load_explicit(&wanted, memory_order_relaxed) == ON;
}

static void set_up(void)
{
    for (site *kind = kinds; kind < kinds + FORK; kind++)
        site_set_up(kind, false);
    session.before_unwinding = finish;
}

static lane *make_own_lane(thread *self)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return lane_make_root(self);
}

static ALWAYS_INLINE void release(void)
{
    thread *self = &this_thread;
    thread_release(self);
    *self->errno_place = here.error_number;
    atomic_signal_fence(memory_order_seq_cst);
    self->inside = false;
}

static __attribute__((noinline)) bool get_ready(thread *self)
{
    if (!openmp_is_recorded())
        return false;
    int error_number = errno;
    self->inside = true;
    if (session_is(SESSION_EARLY))
        session_begin_alone();
    bool is_ready = self->listed || thread_enlist(self);
    self->inside = false;
    errno = error_number;
    return is_ready;
}

/* If it is true, the thread is inside and holds the archive until release(). */
static ALWAYS_INLINE bool hold(void)
{
    thread *self = &this_thread;
    if (self->inside || (!here.current && !here.left && !get_ready(self)))
        return false;
    self->inside = CALLER_POSITION;
    atomic_signal_fence(memory_order_seq_cst);
    here.error_number = *self->errno_place;
    if (thread_hold_again(self) == SESSION_TRACING)
        return true;
    release();
    return false;
}

/* The same, with the thread's lane. */
static ALWAYS_INLINE lane *hold_lane(void)
{
    if ((here.is_worker && !here.current) || !hold())
        return NULL;
    if (!here.current) {
        here.own = here.own ? here.own : SHELTERED(make_own_lane, &this_thread);
        if (!(here.current = here.own))
            release();
    }
    return here.current;
}

static ALWAYS_INLINE crew *crew_inside(lane *leader, crew *outer)
{
    crew *known = outer ? outer->inner : leader->crew;
    return known ? known : SHELTERED(crew_make, leader, outer);
}

static ALWAYS_INLINE team *team_of(crew *forked, uint32_t size)
{
    team *known = team_if_made(forked, size);
    return known ? known : SHELTERED(team_make, forked, size);
}

crew *parallel_fork(const void *place, unsigned threads_wanted)
{
    lane *self = hold_lane();
    if (!self)
        return NULL;
    crew *forked = crew_inside(self, innermost(self)->forked);
    scope *opened = forked ? push(self, FORK, !is_paused()) : NULL;
    if (opened) {
        opened->forked = forked;
        forked->recorded = opened->recorded;
        forked->region = opened->recorded ? region_at(PARALLEL, place) : TARC_NO_ID;
        if (opened->recorded)
            tarc_write_thread_fork(self->writer, tarc_now(self->writer), TARC_PARADIGM_OPENMP,
                                   threads_wanted);
    }
    release();
    return opened ? forked : NULL;
}

void parallel_join(void)
{
    lane *self = hold_lane();
    if (!self)
        return;
    uint64_t now = tarc_now(self->writer);
    size_t depth = depth_of(self, FORK);
    if (depth > 0 && depth + 1 < self->open.count && self->open.at[depth + 1].construct == PARALLEL)
        note_join(self->open.at[depth].forked, self->open.at[depth + 1].team, now);
    if (depth > 0)
        unwind(self, depth, now);
    release();
}

static void begin_as_member(lane *self, const crew *forked, team *formed, unsigned member,
                            uint64_t now)
{
    scope *opened = push(self, PARALLEL, forked->recorded);
    if (!opened)
        return;
    opened->crew = forked;
    opened->team = formed;
    opened->member = member;
    if (!opened->recorded)
        return;
    now = in_order(self, now);
    tarc_write_thread_team_begin(self->writer, now, formed->id);
    enter(self, opened, forked->region, now);
}

void team_begin(crew *forked, unsigned member, unsigned size)
{
    bool holds = hold();
    if (member > 0)
        team_forget(false);
    if (!holds)
        return;
    team *formed = member < size ? team_of(forked, size) : NULL;
    lane *self = formed ? formed->members[member] : NULL;
    if (self && member == 0 && self == here.current) {
        begin_as_member(self, forked, formed, member, tarc_now(self->writer));
    } else if (self && member > 0 && !self->occupant) {
        if (!self->writer)
            self->writer = tarc_writer_open(session.archive, self->location);
        uint64_t now = tarc_now(self->writer);
        catch_up(self, now, true);
        sit_down(self, &this_thread);
        begin_as_member(self, forked, formed, member, now);
    }
    release();
}

static void leave_seat(lane *seat)
{
    here.current = NULL;
    here.left = seat;
    here.left_crew = innermost(seat)->crew;
    here.left_after = atomic_load_explicit(&here.left_crew->joined, memory_order_relaxed);
    stand_up(seat);
}

void team_close(void)
{
    lane *self = hold_lane();
    if (!self)
        return;
    size_t depth = depth_of(self, PARALLEL);
    if (depth > 0 && self->open.at[depth].team->size > 1) {
        uint64_t now = tarc_now(self->writer);
        unwind(self, depth + 1, now);
        leave_own_regions(self, innermost(self));
        scope *barrier = push(self, IMPLICIT_BARRIER, innermost(self)->recorded);
        if (barrier && barrier->recorded)
            enter(self, barrier, region_at(IMPLICIT_BARRIER, NULL), in_order(self, now));
        if (innermost(self)->member > 0)
            leave_seat(self);
    }
    release();
}

const crew *team_crew(void)
{
    return here.current && session_is(SESSION_TRACING) ? innermost(here.current)->crew : NULL;
}

void team_forget(bool is_initial_thread)
{
    here.is_worker = !is_initial_thread;
    here.left = NULL;
    if (here.current == here.own)
        here.current = NULL;
}

void wait_begin(construct what, const void *place)
{
    lane *self = hold_lane();
    if (!self)
        return;
    scope *opened = push(self, what, !is_paused());
    if (opened && opened->recorded) {
        tarc_id region = region_at(what, place);
        enter(self, opened, region, tarc_now(self->writer));
    }
    release();
}

void construct_end(construct what)
{
    lane *self = hold_lane();
    if (!self)
        return;
    end(self, what, tarc_now(self->writer));
    release();
}

void critical_begin(const void *mutex, const void *place)
{
    lane *self = hold_lane();
    if (!self)
        return;
    uint64_t now = tarc_now(self->writer);
    end(self, CRITICAL, now);
    lock_state *state = is_paused() ? NULL : lock_state_of(mutex);
    scope *opened = push(self, CRITICAL_SECTION, state != NULL);
    if (opened && state) {
        opened->lock = state->id;
        opened->order = ++state->order;
        now = in_order(self, now);
        tarc_write_thread_acquire_lock(self->writer, now, TARC_PARADIGM_OPENMP, opened->lock,
                                       opened->order);
        enter(self, opened, region_at(CRITICAL_SECTION, place), now);
    }
    release();
}

void lock_acquired(const void *lock, construct wait)
{
    lane *self = hold_lane();
    if (!self)
        return;
    uint64_t now = tarc_now(self->writer);
    end(self, wait, now);
    lock_state *state = lock_state_of(lock);
    if (state && wait == SET_LOCK)
        state->depth = 0; /* even if its last release went unseen */
    if (state && state->depth++ == 0 && (state->recorded = !is_paused()))
        tarc_write_thread_acquire_lock(self->writer, in_order(self, now), TARC_PARADIGM_OPENMP,
                                       state->id, ++state->order);
    release();
}

void lock_releasing(const void *lock)
{
    lane *self = hold_lane();
    if (!self)
        return;
    lock_state *state = lock_state_of(lock);
    if (state && state->depth > 0 && --state->depth == 0 && state->recorded)
        tarc_write_thread_release_lock(self->writer, tarc_now(self->writer), TARC_PARADIGM_OPENMP,
                                       state->id, state->order);
    release();
}

/* Outside all regions a thread is a team of one. */
static const team *team_for_tasks(lane *self)
{
    if (innermost(self)->team)
        return innermost(self)->team;
    crew *outermost = crew_inside(self, NULL);
    return outermost ? team_of(outermost, 1) : NULL;
}

static task create(lane *self, const void *place, bool untied)
{
    tarc_id region = is_paused() ? TARC_NO_ID : region_at(TASK, place);
    uint32_t member = innermost(self)->member;
    const team *formed = team_for_tasks(self);
    if (!formed || region >> TASK_REGION_BITS || member >> CREATOR_BITS)
        return (task){.word = 0};
    self->generation = self->generation % ((1u << GENERATION_BITS) - 1) + 1;
    tarc_write_thread_task_create(self->writer, tarc_now(self->writer), formed->id, member,
                                  self->generation);
    return (task){{self->generation, member, region, untied, false}};
}

task task_create(const void *place, bool untied)
{
    lane *self = hold_lane();
    if (!self)
        return (task){.word = 0};
    task made = create(self, place, untied);
    release();
    return made;
}

static bool is_same_task(task left, task right)
{
    left.started = right.started;
    return left.word == right.word;
}

/* A worker at the closing barrier takes its seat again, for as long as it runs a task. */
static lane *hold_lane_for_task(void)
{
    if (here.current || !here.left)
        return hold_lane();
    if (!hold())
        return NULL;
    if (atomic_load_explicit(&here.left_crew->joined, memory_order_relaxed) != here.left_after ||
        here.left->occupant) {
        release();
        return NULL;
    }
    sit_down(here.left, &this_thread);
    return here.current;
}

static void release_after_task(lane *self)
{
    const scope *around = innermost(self);
    if (around->construct == IMPLICIT_BARRIER && around->member > 0)
        leave_seat(self);
    release();
}

static void begin(lane *self, task *next)
{
    const team *formed = next->word ? team_for_tasks(self) : NULL;
    scope *opened = formed ? push(self, TASK, true) : NULL;
    if (!opened)
        return;
    opened->task = *next;
    opened->task_team = formed->id;
    opened->region = next->region;
    uint64_t now = tarc_now(self->writer);
    switch_to(self, opened, formed->id, now);
    if (!next->started)
        tarc_enter_at(self->writer, now, opened->region);
    next->started = true;
}

task task_begin_new(const void *place)
{
    lane *self = hold_lane_for_task();
    if (!self)
        return (task){.word = 0};
    task made = create(self, place, false);
    begin(self, &made);
    release_after_task(self);
    return made;
}

void task_begin(task *next)
{
    lane *self = next->word ? hold_lane_for_task() : NULL;
    if (!self)
        return;
    begin(self, next);
    release_after_task(self);
}

static size_t depth_of_task(const lane *self, task wanted)
{
    for (size_t depth = self->open.count - 1; depth > 0; depth--) {
        const scope *each = &self->open.at[depth];
        if (each->construct == TASK && is_same_task(each->task, wanted))
            return depth;
        if (each->construct == PARALLEL || (each->construct == TASK && !each->task.untied))
            break;
    }
    return 0;
}

void task_end(task finished)
{
    lane *self = finished.started ? hold_lane_for_task() : NULL;
    if (!self)
        return;
    size_t depth = depth_of_task(self, finished);
    /* The end of an untied task is told by whichever of its parts returns last. */
    if (depth == 0) {
        depth = self->open.count;
        begin(self, &finished);
    }
    uint64_t now = tarc_now(self->writer);
    unwind(self, depth + 1, now);
    if (self->open.count > depth)
        pop(self, now, true);
    release_after_task(self);
}

bool task_suspend(task running, task next)
{
    lane *self = running.untied ? hold_lane() : NULL;
    if (!self)
        return false;
    size_t depth = depth_of_task(self, running);
    bool returns =
        depth > 0 && (!next.word || is_same_task(next, running) || depth_of_task(self, next) > 0);
    if (returns)
        unwind(self, depth, tarc_now(self->writer));
    release_after_task(self);
    return returns;
}
