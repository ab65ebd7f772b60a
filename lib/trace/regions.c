/* The program's own regions and counters: those of <tarc/app.h>, and those of its code. */
#include "alone.h"
#include "threads.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <tarc/app.h>

static pthread_mutex_t sites_lock = PTHREAD_MUTEX_INITIALIZER;
static key_map all_sites; /* by a hash of the name */

/* The name is for code that is in no file. */
static site compiled_function = {.name = "function",
                                 .symbol = "function",
                                 .paradigm = TARC_PARADIGM_COMPILER,
                                 .role = TARC_REGION_ROLE_FUNCTION,
                                 .region = TARC_NO_ID,
                                 .use = SITE_FUNCTION};

static inline uint64_t hash_of(const char *name, const char *unit)
{
    tarc_key key = tarc_key_derive((tarc_key){0}, name, strlen(name));
    return unit ? tarc_key_derive(key, unit, strlen(unit)).low : key.low;
}

static site *new_site(const subject *wanted, const char *unit)
{
    site *place = malloc(sizeof *place);
    char *symbol = strdup(wanted->name);
    char *own_unit = unit ? strdup(unit) : NULL;
    if (!place || !symbol || (unit && !own_unit)) {
        free(own_unit);
        free(place);
        free(symbol);
        return NULL;
    }
    *place = (site){symbol, symbol, wanted->paradigm, .role = wanted->role, .unit = own_unit};
    site_set_up(place, false);
    return place;
}

/* Another thread may have been halfway through a change. */
static void recover_in_child(void)
{
    if (pthread_mutex_trylock(&sites_lock) != 0)
        all_sites = (key_map){0};
    pthread_mutex_init(&sites_lock, NULL);
}

__attribute__((constructor(102))) static void watch_for_forks(void)
{
    if (session_output())
        pthread_atfork(NULL, NULL, recover_in_child);
}

static site *learn_site(thread *self, const subject *wanted, const char *unit, uint64_t hash)
{
    tarc_key key = {hash, 0};
    pthread_mutex_lock(&sites_lock);
    map_entry *entry = key_map_insert(&all_sites, key);
    if (entry && !entry->pointer)
        entry->pointer = new_site(wanted, unit);
    site *place = entry ? entry->pointer : NULL;
    pthread_mutex_unlock(&sites_lock);
    if (place)
        key_map_put(&self->known, key, (uintptr_t)place);
    return place;
}

/* Only a counter has a unit. */
static ALWAYS_INLINE site *find_site(thread *self, const subject *wanted, const char *unit)
{
    if (!wanted->name)
        return site_at(&compiled_function, wanted->code);
    uint64_t key = hash_of(wanted->name, unit);
    const map_entry *known = key_map_find(&self->known, (tarc_key){key, 0});
    return known ? known->pointer : SHELTERED(learn_site, self, wanted, unit, key);
}

static __attribute__((noinline)) void enter_slowly(thread *self, site *place, uintptr_t position)
{
    if (!SHELTERED_RESERVE(self->frames, self->frames.count + 1))
        return;
    frame entered = {place, position, TARC_NO_ID, false};
    bool is_paused = atomic_load_explicit(&session.paused, memory_order_relaxed);
    if (!is_paused && session_is(SESSION_EARLY))
        entered.recorded = hold_or_begin(self, HELD_ENTER, place, 0);
    if (!is_paused && !entered.recorded && session_is(SESSION_TRACING)) {
        tarc_writer *writer = thread_writer(self);
        entered.region = site_region(place);
        entered.recorded = true;
        tarc_enter(writer, entered.region);
    }
    self->frames.at[self->frames.count] = entered;
    atomic_signal_fence(memory_order_seq_cst);
    self->frames.count++;
}

static ALWAYS_INLINE void enter(thread *self, site *place, uintptr_t position, session_state state)
{
    size_t depth = self->frames.count;
    tarc_id region = place->region;
    if (__builtin_expect(state != SESSION_TRACING || depth == self->frames.capacity ||
                             !self->writer || region == TARC_NO_ID ||
                             atomic_load_explicit(&session.paused, memory_order_relaxed),
                         0)) {
        enter_slowly(self, place, position);
        return;
    }
    self->frames.at[depth] = (frame){place, position, region, true};
    tarc_enter(self->writer, region);
    self->frames.count++;
}

static map_entry *new_tally(thread *self, const site *place)
{
    return key_map_insert(&self->known, tally_key(place));
}

/* Each frame is counted once, so that a Leave which matches nothing need not look at them all. */
static bool may_be_open(thread *self, const site *place)
{
    for (; self->tallied < self->frames.count; self->tallied++) {
        const site *open = self->frames.at[self->tallied].site;
        map_entry *tally = key_map_find(&self->known, tally_key(open));
        if (!tally && !(tally = SHELTERED(new_tally, self, open)))
            return true;
        tally->number++;
    }
    const map_entry *tally = key_map_find(&self->known, tally_key(place));
    return tally && tally->number > 0;
}

/* A forgotten call leaves regions open above the one that ends. */
static __attribute__((noinline)) void leave_slowly(thread *self, const site *place)
{
    enum { NEAR_THE_TOP = 8 };
    for (size_t depth = self->frames.count; depth > 0; depth--) {
        if (self->frames.at[depth - 1].site == place) {
            thread_unwind(self, depth - 1);
            return;
        }
        if (self->frames.count - depth == NEAR_THE_TOP && !may_be_open(self, place))
            return;
    }
}

static ALWAYS_INLINE void leave(thread *self, const site *place)
{
    if (__builtin_expect(self->frames.count > self->tallied && self->writer, 1)) {
        const frame *top = &self->frames.at[self->frames.count - 1];
        if (__builtin_expect(top->site == place && top->region != TARC_NO_ID, 1)) {
            tarc_leave(self->writer, top->region);
            self->frames.count--;
            return;
        }
    }
    leave_slowly(self, place);
}

static void count(thread *self, site *place, double value)
{
    if (session.paused ||
        (session_is(SESSION_EARLY) && hold_or_begin(self, HELD_COUNT, place, value)))
        return;
    if (session_is(SESSION_TRACING))
        tarc_count(thread_writer(self), site_region(place), value);
}

/* Only what runs in the shelter changes errno, and that puts it back. */
static ALWAYS_INLINE session_state begin_hook(thread *self, uintptr_t position)
{
    self->inside = position;
    atomic_signal_fence(memory_order_seq_cst); /* a signal handler may be instrumented too */
    return thread_hold(self);
}

static ALWAYS_INLINE void end_hook(thread *self)
{
    thread_release(self);
    atomic_signal_fence(memory_order_seq_cst);
    self->inside = false;
}

typedef enum action { ENTER, LEAVE, COUNT } action;

static ALWAYS_INLINE void record(action what, const subject *wanted, const char *unit, double value,
                                 uintptr_t position)
{
    thread *self = &this_thread;
    if (__builtin_expect(self->inside, 0)) {
        if (what != LEAVE)
            thread_count_unrecorded(self);
        return;
    }
    session_state state = begin_hook(self, position);
    site *place = state == SESSION_OVER ? NULL : find_site(self, wanted, unit);
    if (place && !place->excluded) {
        if (what == ENTER)
            enter(self, place, wanted->name ? 0 : position, state);
        else if (what == LEAVE)
            leave(self, place);
        else
            count(self, place, value);
    }
    end_hook(self);
}

void region_enter(const subject *region)
{
    if (!session_is(SESSION_OVER))
        record(ENTER, region, NULL, 0, CALLER_POSITION);
}

void region_leave(const subject *region)
{
    if (!session_is(SESSION_OVER))
        record(LEAVE, region, NULL, 0, CALLER_POSITION);
}

#define FUNCTION(code) (&(subject){NULL, code, TARC_PARADIGM_COMPILER, TARC_REGION_ROLE_FUNCTION})

void function_enter(const void *code, uintptr_t position)
{
    record(ENTER, FUNCTION(code), NULL, 0, position);
}

void function_leave(const void *code, uintptr_t position)
{
    record(LEAVE, FUNCTION(code), NULL, 0, position);
}

typedef struct jump {
    uintptr_t to;
    stack_t signal_stack; /* empty unless the jump leaves it for a stack that lies lower */
} jump;

static bool is_on(const stack_t *stack, uintptr_t position)
{
    return position - (uintptr_t)stack->ss_sp < stack->ss_size;
}

static bool is_left(const jump *leaving, uintptr_t position)
{
    return position < leaving->to || is_on(&leaving->signal_stack, position);
}

/* A function that calls setjmp() is never inlined, so of those at its position it is the first. A
 * named region ends only with a function around it: the one that entered it may have returned. */
static size_t depth_after(const thread *self, const jump *leaving)
{
    size_t kept = self->frames.count, at_target = 0;
    for (size_t depth = kept; depth > 0; depth--) {
        uintptr_t position = self->frames.at[depth - 1].position;
        if (position == leaving->to) {
            kept = at_target > 0 ? at_target - 1 : kept;
            at_target = depth;
        } else if (position != 0) {
            if (!is_left(leaving, position))
                break;
            kept = depth - 1;
        }
    }
    return kept;
}

void regions_jump(uintptr_t from, uintptr_t to)
{
    thread *self = &this_thread;
    if (self->inside == true || (!self->inside && self->frames.count == 0))
        return;
    jump leaving = {.to = to};
    stack_t signal_stack;
    if (from > to && sigaltstack(NULL, &signal_stack) == 0 && is_on(&signal_stack, from))
        leaving.signal_stack = signal_stack;
    /* The handler's own stack may lie above the hook. */
    if (self->inside && (self->inside == to || is_left(&leaving, self->inside)) &&
        (from < self->inside || sigaltstack(NULL, &signal_stack) != 0 || !is_on(&signal_stack, to)))
        thread_abandon_hook(self);
    if (self->inside)
        return;
    if (begin_hook(self, CALLER_POSITION) != SESSION_OVER)
        thread_unwind(self, depth_after(self, &leaving));
    end_hook(self);
}

void tarc_app_enter(const char *region)
{
    if (region)
        region_enter(&(subject){region, NULL, TARC_PARADIGM_USER, TARC_REGION_ROLE_CODE});
}

void tarc_app_leave(const char *region)
{
    if (region)
        region_leave(&(subject){region, NULL, TARC_PARADIGM_USER, TARC_REGION_ROLE_CODE});
}

void tarc_app_count(const char *counter, const char *unit, double value)
{
    if (counter && !session_is(SESSION_OVER))
        record(COUNT, &(subject){.name = counter}, unit ? unit : "", value, CALLER_POSITION);
}
