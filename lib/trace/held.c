#include "held.h"

#include <pthread.h>

enum { MOST_EVENTS = 1 << 16, MOST_THREADS = 1024 };

/* A kill would lose them, so they are not held for ever. */
#define LONGEST_HOLD (10 * NANOSECONDS_PER_SECOND)

typedef struct held_event {
    uint64_t nanoseconds;
    site *site;
    double value;
    uint32_t holder, kind;
} held_event;

typedef struct holder {
    thread *thread; /* NULL if it has ended */
    tarc_writer *writer;
    pid_t id;
} holder;

static pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;
static held_event events[MOST_EVENTS];
static holder holders[MOST_THREADS];
static atomic_size_t event_count;
static size_t holder_count, promised; /* the room of events, and of the Leaves still to come */

typedef struct instant {
    uint64_t nanoseconds, ticks;
} instant;

/* The closest of a few tries, in case the thread is preempted between the two clocks. */
static instant read_both_clocks(const tarc_writer *writer)
{
    instant best = {0};
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < 5; attempt++) {
        uint64_t before = monotonic_nanoseconds();
        uint64_t ticks = tarc_now(writer);
        uint64_t gap = monotonic_nanoseconds() - before;
        if (gap < least) {
            least = gap;
            best = (instant){before + gap / 2, ticks};
        }
    }
    return best;
}

static double measure_tick_rate(const tarc_writer *writer)
{
    instant first = read_both_clocks(writer);
    sleep_microseconds(1000);
    instant last = read_both_clocks(writer);
    uint64_t elapsed = last.nanoseconds - first.nanoseconds;
    return elapsed ? (double)(last.ticks - first.ticks) / (double)elapsed : 1;
}

/* One fixed pair of readings, so that earlier times keep their order. */
static instant reference;
static double ticks_per_nanosecond;

uint64_t earlier_time(uint64_t nanoseconds)
{
    double ago = (double)(int64_t)(reference.nanoseconds - nanoseconds) * ticks_per_nanosecond;
    return ago <= 0 ? reference.ticks : reference.ticks - (uint64_t)ago;
}

static bool has_room(const thread *self, uint64_t now)
{
    return promised + 2 <= MOST_EVENTS && (self->holder || holder_count < MOST_THREADS) &&
           (event_count == 0 || now - events[0].nanoseconds < LONGEST_HOLD);
}

static bool add(thread *self, held_kind kind, site *place, const double *value)
{
    pthread_mutex_lock(&held_lock);
    uint64_t now = monotonic_nanoseconds();
    bool is_held = session_is(SESSION_EARLY) && (kind == HELD_LEAVE || has_room(self, now));
    if (is_held) {
        if (!self->holder) {
            holders[holder_count++] = (holder){self, NULL, thread_id()};
            self->holder = (uint32_t)holder_count;
        }
        promised += kind == HELD_ENTER ? 2 : kind == HELD_COUNT;
        events[event_count++] = (held_event){now, place, *value, self->holder - 1, kind};
    }
    pthread_mutex_unlock(&held_lock);
    return is_held;
}

bool held_add(thread *self, held_kind kind, site *place, double value)
{
    return SHELTERED(add, self, kind, place, &value);
}

bool held_any(void)
{
    return event_count > 0;
}

void held_forget_thread(thread *self)
{
    if (!self->holder)
        return;
    pthread_mutex_lock(&held_lock);
    holders[self->holder - 1].thread = NULL;
    pthread_mutex_unlock(&held_lock);
}

void held_drop_all(void)
{
    pthread_mutex_init(&held_lock, NULL);
    event_count = holder_count = promised = 0;
}

static void write_event(const held_event *event)
{
    tarc_writer *writer = holders[event->holder].writer;
    uint64_t time = earlier_time(event->nanoseconds);
    tarc_id id = site_region(event->site);
    const uint64_t sample[] = {TARC_TYPE_DOUBLE, tarc_double_to_bits(event->value)};
    if (event->kind == HELD_ENTER)
        tarc_enter_at(writer, time, id);
    else if (event->kind == HELD_LEAVE)
        tarc_leave_at(writer, time, id);
    else
        tarc_write_metric(writer, time, id, sample, 1);
}

static void write_events(tarc_writer *(*open_writer)(bool is_main))
{
    for (holder *each = holders; each < holders + holder_count; each++) {
        thread *owner = each->thread = thread_is_alive(each->id) ? each->thread : NULL;
        each->writer = owner && owner->writer ? owner->writer : open_writer(each->id == getpid());
    }
    for (size_t index = 0; index < event_count; index++)
        write_event(&events[index]);
    for (const holder *each = holders; each < holders + holder_count; each++)
        if (each->thread)
            each->thread->writer = each->writer;
        else
            tarc_writer_close(each->writer);
}

void held_release(const tarc_writer *first, tarc_writer *(*open_writer)(bool is_main))
{
    if (first)
        ticks_per_nanosecond = measure_tick_rate(first);
    pthread_mutex_lock(&held_lock);
    if (first) {
        reference = read_both_clocks(first);
        write_events(open_writer);
    }
    session.state = first ? SESSION_TRACING : SESSION_OVER;
    pthread_mutex_unlock(&held_lock);
}
