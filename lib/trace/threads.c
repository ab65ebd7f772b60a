/* Each thread's writer, from when recording begins until it ends. */
#include "threads.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

_Thread_local thread this_thread __attribute__((tls_model("initial-exec")));

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static thread *all_threads;
static pthread_key_t exit_key;
static bool has_exit_key;

void thread_unwind(thread *self, size_t depth)
{
    while (self->frames.count > depth) {
        const frame *top = &self->frames.at[--self->frames.count];
        if (top->recorded && self->writer)
            tarc_leave(self->writer, top->site->region);
    }
}

/* While the thread is listed, it has a writer only if the archive is open. */
static void end_thread(void *context)
{
    thread *self = context;
    self->inside = true;
    pthread_mutex_lock(&list_lock);
    thread_unwind(self, 0);
    if (self->writer)
        tarc_writer_close(self->writer);
    if (self->link) {
        *self->link = self->next;
        if (self->next)
            self->next->link = self->link;
    }
    pthread_mutex_unlock(&list_lock);
    free(self->frames.at);
    key_map_free(&self->known);
    /* Later destructors must not put it back on the list, which it would never leave. */
    *self = (thread){.inside = true, .listed = true};
}

/* A forked child has none of the other threads and none of the writers. It is not the traced
 * process, and must not take part in closing the archive. */
static void leave_to_parent(void)
{
    session.state = SESSION_OVER;
    pthread_mutex_init(&list_lock, NULL);
    all_threads = NULL;
    this_thread.link = NULL;
    this_thread.writer = NULL;
}

bool thread_enlist(thread *self)
{
    pthread_mutex_lock(&list_lock);
    if (!has_exit_key)
        has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
    self->listed = has_exit_key && pthread_setspecific(exit_key, self) == 0;
    if (self->listed) {
        self->errno_place = &errno;
        self->next = all_threads;
        self->link = &all_threads;
        if (all_threads)
            all_threads->link = &self->next;
        all_threads = self;
    }
    pthread_mutex_unlock(&list_lock);
    return self->listed;
}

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

tarc_writer *thread_open_writer(thread *self)
{
    static atomic_uint opened;
    unsigned number = opened++;
    char name[32] = "main thread";
    if (number > 0)
        (void)snprintf(name, sizeof name, "thread %u", number);
    uint64_t location = tarc_location(session.archive, name, TARC_LOCATION_TYPE_CPU_THREAD);
    self->writer = tarc_writer_open(session.archive, location);
    if (number == 0) {
        ticks_per_nanosecond = measure_tick_rate(self->writer);
        reference = read_both_clocks(self->writer);
    }
    for (size_t depth = 0; depth < self->frames.count; depth++) {
        frame *open = &self->frames.at[depth];
        if (open->early_time) {
            tarc_enter_at(self->writer, earlier_time(open->early_time), site_region(open->site));
            open->recorded = true;
        }
    }
    return self->writer;
}

void recording_begin(tarc_archive *archive)
{
    session.archive = archive;
    if (archive) {
        pthread_atfork(NULL, NULL, leave_to_parent);
        /* Before any other thread can: messages are addressed to the first writer. */
        if (this_thread.listed || thread_enlist(&this_thread))
            thread_open_writer(&this_thread);
    }
    session.state = archive ? SESSION_TRACING : SESSION_OVER;
}

void recording_pause(bool paused)
{
    bool was_paused = atomic_exchange(&session.paused, paused);
    if (thread_hold(&this_thread) == SESSION_TRACING && was_paused != paused) {
        tarc_writer *writer = thread_writer(&this_thread);
        tarc_write_measurement_on_off(writer, tarc_now(writer),
                                      paused ? TARC_MEASUREMENT_OFF : TARC_MEASUREMENT_ON);
    }
    thread_release(&this_thread);
}

/* After this, every thread has either published that it is writing, or will see the new state. */
static void fence_all_threads(void)
{
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0 ||
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
        sleep_microseconds(10000); /* far longer than a store stays in a processor's buffer */
}

void recording_end(void)
{
    session.state = SESSION_OVER;
    pthread_mutex_lock(&list_lock);
    if (all_threads && all_threads->next)
        fence_all_threads();
    for (thread *other = all_threads; other; other = other->next) {
        while (other != &this_thread && other->writing)
            sleep_microseconds(100);
        thread_unwind(other, 0);
        other->writer = NULL;
    }
    pthread_mutex_unlock(&list_lock);
}
