/* Each thread's writer, from when recording begins until it ends. */
#include "threads.h"
#include "command.h"
#include "held.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

_Thread_local thread this_thread __attribute__((tls_model("initial-exec")));

/* Not in the thread's own variables: see thread_is_alive(). */
typedef struct listing {
    thread *thread;
    pid_t id;
    struct listing *next, **link;
} listing;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static listing *all_threads;
static uint64_t unrecorded; /* of the threads that have ended */
static atomic_bool was_interrupted;
static pthread_key_t exit_key;
static bool has_exit_key;
static atomic_bool is_claimed;

void thread_unwind(thread *self, size_t depth)
{
    while (self->frames.count > depth) {
        const frame *top = &self->frames.at[--self->frames.count];
        if (self->tallied > self->frames.count) {
            self->tallied = self->frames.count;
            key_map_find(&self->known, tally_key(top->site))->number--;
        }
        if (!top->recorded ||
            (session_is(SESSION_EARLY) && held_add(self, HELD_LEAVE, top->site, 0)))
            continue;
        if (self->writer)
            tarc_leave(self->writer, top->site->region);
    }
}

void thread_leave_early(thread *self, size_t depth)
{
    for (size_t index = self->frames.count; index-- > depth;) {
        frame *open = &self->frames.at[index];
        if (open->recorded)
            tarc_leave(self->writer, open->site->region);
        open->recorded = false;
        open->region = TARC_NO_ID;
    }
}

/* What the C library calls on behalf of the shelter is no call of the program's. */
void thread_count_unrecorded(thread *self)
{
    if (tarc_private_wants_own_memory())
        return;
    __atomic_fetch_add(&self->unrecorded, 1, __ATOMIC_RELAXED);
    if (self->writing || self->inside != true)
        was_interrupted = true;
}

bool thread_abandon_hook(thread *self)
{
    if (self->inside <= true)
        return false;
    thread_release(self);
    self->inside = false;
    return true;
}

/* While the thread is listed, it has a writer only if the archive is open. */
static void end_thread(thread *self)
{
    self->inside = true;
    pthread_mutex_lock(&list_lock);
    if (session.before_unwinding)
        session.before_unwinding(self);
    thread_unwind(self, 0);
    held_forget_thread(self);
    if (self->writer)
        tarc_writer_close(self->writer);
    *self->listing->link = self->listing->next;
    if (self->listing->next)
        self->listing->next->link = self->listing->link;
    unrecorded += self->unrecorded;
    pthread_mutex_unlock(&list_lock);
    free(self->listing);
    free(self->frames.at);
    key_map_free(&self->known);
    /* Later destructors must not put it back on the list, which it would never leave. */
    *self = (thread){.inside = true, .listed = true};
}

/* It asks to be called again, after the program's own destructors have had a turn. */
static void notice_end(void *turn)
{
    if (turn != &this_thread || pthread_setspecific(exit_key, &exit_key) != 0)
        SHELTERED_VOID(end_thread, &this_thread);
}

/* A forked child has none of the other threads and none of the writers. Once the parent has begun
 * to open the archive, the child is not traced, and must not take part in closing it. */
static void leave_to_parent(void)
{
    thread *self = &this_thread;
    if (is_claimed)
        session.state = SESSION_OVER;
    pthread_mutex_init(&list_lock, NULL);
    held_drop_all();
    self->holder = 0;
    if ((all_threads = self->listing))
        *all_threads = (listing){self, thread_id(), NULL, &all_threads};
    unrecorded = self->unrecorded = 0;
    was_interrupted = false;
    self->writer = NULL;
    for (size_t depth = 0; depth < self->frames.count; depth++) {
        self->frames.at[depth].recorded = false;
        self->frames.at[depth].region = TARC_NO_ID;
    }
}

static bool make_exit_key(void)
{
    if (!has_exit_key)
        has_exit_key = pthread_key_create(&exit_key, notice_end) == 0;
    return has_exit_key;
}

/* Early, since the C library allocates for all but a process's first 32 keys. */
__attribute__((constructor)) static void watch_threads_and_forks(void)
{
    if (!session_output())
        return;
    pthread_atfork(NULL, NULL, leave_to_parent);
    pthread_mutex_lock(&list_lock);
    make_exit_key();
    pthread_mutex_unlock(&list_lock);
}

static void enlist(thread *self)
{
    listing *entry = self->listed ? NULL : malloc(sizeof *entry);
    pthread_mutex_lock(&list_lock);
    if (entry && make_exit_key() && pthread_setspecific(exit_key, self) == 0) {
        *entry = (listing){self, thread_id(), all_threads, &all_threads};
        if (all_threads)
            all_threads->link = &entry->next;
        all_threads = self->listing = entry;
        self->errno_place = &errno;
        self->listed = true;
    } else {
        free(entry);
    }
    pthread_mutex_unlock(&list_lock);
}

bool thread_enlist(thread *self)
{
    if (!tarc_private_is_own_thread())
        SHELTERED_VOID(enlist, self);
    return self->listed;
}

static tarc_writer *open_writer(bool is_main)
{
    static atomic_uint others;
    char name[32] = "main thread";
    if (!is_main)
        (void)snprintf(name, sizeof name, "thread %u", ++others);
    uint64_t location = tarc_location(session.archive, name, TARC_LOCATION_TYPE_CPU_THREAD);
    return tarc_writer_open(session.archive, location);
}

static tarc_writer *give_writer(thread *self)
{
    return self->writer = open_writer(thread_id() == getpid());
}

tarc_writer *thread_open_writer(thread *self)
{
    return SHELTERED(give_writer, self);
}

bool session_claim(void)
{
    if (!atomic_exchange(&is_claimed, true))
        return session_is(SESSION_EARLY);
    while (session_is(SESSION_EARLY))
        SHELTERED_VOID(sleep_microseconds, 100);
    return false;
}

static void begin(thread *self, tarc_archive *archive)
{
    session.archive = archive;
    /* Before any other thread can: messages are addressed to the first writer. */
    if (archive && (self->listed || thread_enlist(self)))
        command_define(archive, tarc_writer_location(thread_open_writer(self)));
    held_release(self->writer, open_writer);
}

void recording_begin(tarc_archive *archive)
{
    SHELTERED_VOID(begin, &this_thread, archive);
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

static void report_unrecorded(tarc_writer *writer)
{
    if (unrecorded == 0 || !session.archive)
        return;
    if (!writer)
        writer = open_writer(thread_id() == getpid());
    tarc_count(writer, tarc_counter(session.archive, "unrecorded calls", ""), (double)unrecorded);
    if (was_interrupted)
        warn_once("%" PRIu64 " call%s not recorded, because a signal handler interrupted the "
                  "tracer. Each process's number is in the counter 'unrecorded calls'",
                  unrecorded, unrecorded == 1 ? " was" : "s were");
    unrecorded = 0;
}

static bool await_writers(const thread *self, uint64_t patience)
{
    uint64_t began = monotonic_nanoseconds();
    if (all_threads && all_threads->next)
        fence_all_threads();
    for (listing *entry = all_threads; entry; entry = entry->next)
        while (entry->thread != self && thread_is_alive(entry->id) && entry->thread->writing) {
            if (monotonic_nanoseconds() - began > patience)
                return false;
            sleep_microseconds(100);
        }
    return true;
}

static void unwind_all(const thread *self)
{
    if (session.before_unwinding)
        session.before_unwinding(NULL);
    tarc_writer *own_writer = self->writer;
    for (listing *entry = all_threads; entry; entry = entry->next) {
        thread *other = entry->thread;
        if (!thread_is_alive(entry->id))
            continue;
        unrecorded += __atomic_exchange_n(&other->unrecorded, 0, __ATOMIC_RELAXED);
        thread_unwind(other, 0);
        other->writer = NULL;
    }
    report_unrecorded(own_writer);
}

static bool end(thread *self, uint64_t patience)
{
    session.state = SESSION_OVER;
    pthread_mutex_lock(&list_lock);
    bool have_stopped = await_writers(self, patience);
    if (have_stopped)
        unwind_all(self);
    pthread_mutex_unlock(&list_lock);
    return have_stopped;
}

bool recording_end_within(uint64_t nanoseconds)
{
    return SHELTERED(end, &this_thread, nanoseconds);
}

void recording_end(void)
{
    recording_end_within(UINT64_MAX);
}
