/* The program's own code: <tarc/app.h>, and the calls that -finstrument-functions adds. */
#include "shared/clock.h"
#include "symbols.h"
#include "threads.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/app.h>

/* A function by its address, or a region or counter by a hash of its name. */
typedef struct subject {
    uint64_t key;
    const void *function;
    const char *name, *unit; /* only a counter has a unit */
} subject;

static pthread_mutex_t sites_lock = PTHREAD_MUTEX_INITIALIZER;
static map all_sites;

static subject named(const char *name, const char *unit)
{
    tarc_key key = tarc_key_derive((tarc_key){0}, name, strlen(name));
    if (unit)
        key = tarc_key_derive(key, unit, strlen(unit));
    return (subject){.key = key.low, .name = name, .unit = unit};
}

static site *new_site(const subject *wanted)
{
    site *place = malloc(sizeof *place);
    char *symbol = wanted->name ? strdup(wanted->name) : function_symbol(wanted->function);
    if (!place || !symbol || !map_put(&all_sites, wanted->key, place)) {
        free(place);
        free(symbol);
        return NULL;
    }
    place->symbol = symbol;
    place->name = wanted->name ? symbol : readable_name(symbol);
    place->paradigm = wanted->name ? TARC_PARADIGM_USER : TARC_PARADIGM_COMPILER;
    place->role = wanted->name ? TARC_REGION_ROLE_CODE : TARC_REGION_ROLE_FUNCTION;
    site_set_up(place, false);
    return place;
}

static site *find_site(thread *self, const subject *wanted)
{
    site *place = map_get(&self->known, wanted->key);
    if (place)
        return place;
    pthread_mutex_lock(&sites_lock);
    place = map_get(&all_sites, wanted->key);
    if (!place)
        place = new_site(wanted);
    pthread_mutex_unlock(&sites_lock);
    if (place)
        map_put(&self->known, wanted->key, place);
    return place;
}

static frame *push_frame(thread *self)
{
    if (self->depth == self->capacity) {
        size_t capacity = self->capacity ? self->capacity * 2 : 64;
        frame *frames = reallocarray(self->frames, capacity, sizeof *frames);
        if (!frames)
            return NULL;
        self->frames = frames;
        self->capacity = capacity;
    }
    return &self->frames[self->depth++];
}

static void enter(thread *self, site *place, tarc_writer *writer)
{
    frame *top = push_frame(self);
    if (!top)
        return;
    *top = (frame){.site = place};
    if (atomic_load_explicit(&session.paused, memory_order_relaxed))
        return;
    top->recorded = writer != NULL;
    if (writer)
        tarc_enter(writer, site_region(place));
    else
        top->early_time = monotonic_nanoseconds();
}

/* A longjmp, or a forgotten call, leaves regions open above the one that ends. */
static void leave(thread *self, const site *place)
{
    for (size_t depth = self->depth; depth > 0; depth--)
        if (self->frames[depth - 1].site == place) {
            thread_unwind(self, depth - 1);
            return;
        }
}

static void count(site *place, tarc_writer *writer, const char *unit, double value)
{
    if (!writer || session.paused)
        return;
    if (place->region == TARC_NO_ID)
        place->region = tarc_counter(session.archive, place->name, unit);
    tarc_count(writer, place->region, value);
}

typedef enum action { ENTER, LEAVE, COUNT } action;

static inline void record(action what, const subject *wanted, double value)
{
    thread *self = &this_thread;
    if (self->inside)
        return;
    self->inside = true;
    atomic_signal_fence(memory_order_seq_cst); /* a signal handler may be instrumented too */
    int error_number = errno;
    session_state state = thread_hold(self);
    site *place = state == SESSION_OVER ? NULL : find_site(self, wanted);
    if (place && !place->excluded) {
        tarc_writer *writer = state == SESSION_TRACING ? thread_writer(self) : NULL;
        if (what == ENTER)
            enter(self, place, writer);
        else if (what == LEAVE)
            leave(self, place);
        else
            count(place, writer, wanted->unit, value);
    }
    thread_release(self);
    errno = error_number;
    atomic_signal_fence(memory_order_seq_cst);
    self->inside = false;
}

static void record_named(action what, const char *name, const char *unit, double value)
{
    if (!name || session_is(SESSION_OVER))
        return;
    subject wanted = named(name, unit);
    record(what, &wanted, value);
}

void tarc_app_enter(const char *region)
{
    record_named(ENTER, region, NULL, 0);
}

void tarc_app_leave(const char *region)
{
    record_named(LEAVE, region, NULL, 0);
}

void tarc_app_count(const char *counter, const char *unit, double value)
{
    record_named(COUNT, counter, unit ? unit : "", value);
}

TARC_API void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    if (!session_is(SESSION_OVER))
        record(ENTER, &(subject){.key = (uintptr_t)function, .function = function}, 0);
}

TARC_API void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (!session_is(SESSION_OVER))
        record(LEAVE, &(subject){.key = (uintptr_t)function, .function = function}, 0);
}
