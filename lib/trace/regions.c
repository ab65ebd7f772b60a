/* The program's own regions and counters: those of <tarc/app.h>, and those of its code. */
#include "alone.h"
#include "symbols.h"
#include "threads.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <tarc/app.h>

static pthread_mutex_t sites_lock = PTHREAD_MUTEX_INITIALIZER;
static key_map all_sites; /* by the address of the code, or a hash of the name */

static inline uint64_t hash_of(const char *name, const char *unit)
{
    tarc_key key = tarc_key_derive((tarc_key){0}, name, strlen(name));
    return unit ? tarc_key_derive(key, unit, strlen(unit)).low : key.low;
}

static site *new_site(const subject *wanted, const char *unit)
{
    site *place = malloc(sizeof *place);
    char *symbol = wanted->name ? strdup(wanted->name) : function_symbol(wanted->code);
    char *own_unit = unit ? strdup(unit) : NULL;
    if (!place || !symbol || (unit && !own_unit)) {
        free(own_unit);
        free(place);
        free(symbol);
        return NULL;
    }
    *place = (site){wanted->name ? symbol : readable_name(symbol), symbol, wanted->paradigm,
                    .role = wanted->role, .unit = own_unit};
    site_set_up(place, false);
    return place;
}

static site *learn_site(thread *self, const subject *wanted, const char *unit, tarc_key key)
{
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
    uint64_t key = wanted->name ? hash_of(wanted->name, unit) : (uintptr_t)wanted->code;
    const map_entry *known = key_map_find(&self->known, (tarc_key){key, 0});
    return known ? known->pointer : learn_site(self, wanted, unit, (tarc_key){key, 0});
}

static void enter(thread *self, site *place)
{
    if (!ARRAY_PUSH(self->frames, (frame){.site = place}) ||
        atomic_load_explicit(&session.paused, memory_order_relaxed))
        return;
    frame *top = &self->frames.at[self->frames.count - 1];
    if (session_is(SESSION_EARLY) && hold_or_begin(self, HELD_ENTER, place, 0)) {
        top->recorded = true;
    } else if (session_is(SESSION_TRACING)) {
        tarc_writer *writer = thread_writer(self);
        top->recorded = true;
        tarc_enter(writer, site_region(place));
    }
}

/* A longjmp, or a forgotten call, leaves regions open above the one that ends. */
static void leave(thread *self, const site *place)
{
    for (size_t depth = self->frames.count; depth > 0; depth--)
        if (self->frames.at[depth - 1].site == place) {
            thread_unwind(self, depth - 1);
            return;
        }
}

static void count(thread *self, site *place, double value)
{
    if (session.paused ||
        (session_is(SESSION_EARLY) && hold_or_begin(self, HELD_COUNT, place, value)))
        return;
    if (session_is(SESSION_TRACING))
        tarc_count(thread_writer(self), site_region(place), value);
}

typedef enum action { ENTER, LEAVE, COUNT } action;

static ALWAYS_INLINE void record(action what, const subject *wanted, const char *unit, double value)
{
    thread *self = &this_thread;
    if (self->inside || session_is(SESSION_OVER))
        return;
    self->inside = true;
    atomic_signal_fence(memory_order_seq_cst); /* a signal handler may be instrumented too */
    int *errno_place = self->listed ? self->errno_place : &errno, error_number = *errno_place;
    session_state state = thread_hold(self);
    site *place = state == SESSION_OVER ? NULL : find_site(self, wanted, unit);
    if (place && !place->excluded) {
        if (what == ENTER)
            enter(self, place);
        else if (what == LEAVE)
            leave(self, place);
        else
            count(self, place, value);
    }
    thread_release(self);
    *errno_place = error_number;
    atomic_signal_fence(memory_order_seq_cst);
    self->inside = false;
}

void region_enter(const subject *region)
{
    record(ENTER, region, NULL, 0);
}

void region_leave(const subject *region)
{
    record(LEAVE, region, NULL, 0);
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
    if (counter)
        record(COUNT, &(subject){.name = counter}, unit ? unit : "", value);
}
