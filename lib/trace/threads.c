/* Each thread's writer, from when recording begins until it ends. */
#include "threads.h"
#include "command.h"
#include "held.h"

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
static atomic_bool is_claimed;

void thread_unwind(thread *self, size_t depth)
{
    while (self->frames.count > depth) {
        const frame *top = &self->frames.at[--self->frames.count];
        if (!top->recorded ||
            (session_is(SESSION_EARLY) && held_add(self, HELD_LEAVE, top->site, 0)))
            continue;
        if (self->writer)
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
    held_forget_thread(self);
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
    all_threads = self->link ? self : NULL;
    self->link = self->link ? &all_threads : NULL;
    self->next = NULL;
    self->writer = NULL;
    for (size_t depth = 0; depth < self->frames.count; depth++)
        self->frames.at[depth].recorded = false;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    if (session_output())
        pthread_atfork(NULL, NULL, leave_to_parent);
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

static tarc_writer *open_writer(bool is_main)
{
    static atomic_uint others;
    char name[32] = "main thread";
    if (!is_main)
        (void)snprintf(name, sizeof name, "thread %u", ++others);
    uint64_t location = tarc_location(session.archive, name, TARC_LOCATION_TYPE_CPU_THREAD);
    return tarc_writer_open(session.archive, location);
}

tarc_writer *thread_open_writer(thread *self)
{
    return self->writer = open_writer(syscall(SYS_gettid) == getpid());
}

bool session_claim(void)
{
    if (!atomic_exchange(&is_claimed, true))
        return session_is(SESSION_EARLY);
    while (session_is(SESSION_EARLY))
        sleep_microseconds(100);
    return false;
}

void recording_begin(tarc_archive *archive)
{
    thread *self = &this_thread;
    session.archive = archive;
    /* Before any other thread can: messages are addressed to the first writer. */
    if (archive && (self->listed || thread_enlist(self)))
        command_define(archive, tarc_writer_location(thread_open_writer(self)));
    held_release(self->writer, open_writer);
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
