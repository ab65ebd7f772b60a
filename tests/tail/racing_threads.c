/* racing_threads ARCHIVE GENERATIONS
 *
 * Real threads, on the real clock, which hand each other tasks and send messages to their own rank.
 * Each generation of them ends, and the next begins. */
#include "witness.h"

#include <pthread.h>

enum { THREADS = 4, TASKS = 8, TURNS = 300, CALLS = 12, DEEPEST = 6 };

typedef struct {
    pthread_mutex_t lock;
    uint32_t calls[DEEPEST];
    size_t depth;
    uint64_t state, messages;
} task;

static tarc_archive *archive;
static task tasks[TASKS];
static tarc_id regions[FUNCTIONS];

/* With a tag of its own. A task receives in one turn what it sent in the one before. */
static void take_turn(tarc_writer *writer, task *own, uint32_t id)
{
    tarc_task_resume(writer, id);
    if (own->messages > 0)
        tarc_receive(writer, tarc_world(archive), 0, id, own->messages);
    for (int i = 0; i < CALLS; i++)
        if (own->depth == DEEPEST || (own->depth > 0 && random_below(&own->state, 2)))
            tarc_leave(writer, regions[own->calls[--own->depth]]);
        else
            tarc_enter(writer,
                       regions[own->calls[own->depth++] = random_below(&own->state, FUNCTIONS)]);
    uint64_t digest = digest_with(0, "main");
    for (size_t i = 0; i < own->depth; i++)
        digest = digest_with(digest, functions[own->calls[i]]);
    tarc_write(writer, &(tarc_event){tarc_now(writer), .kind = TARC_EVENT_PARAMETER_UNSIGNED_INT,
                                     .fields = (uint64_t[]){TARC_NO_ID, digest}});
    tarc_send(writer, tarc_world(archive), 0, id, ++own->messages);
    tarc_task_suspend(writer, id);
}

static void *work(void *seed)
{
    tarc_writer *writer = tarc_thread_writer(archive);
    tarc_enter(writer, tarc_region(archive, "main"));
    for (int i = 0; i < TURNS; i++) {
        uint32_t id = random_below(seed, TASKS);
        pthread_mutex_lock(&tasks[id].lock);
        take_turn(writer, &tasks[id], id);
        pthread_mutex_unlock(&tasks[id].lock);
    }
    tarc_leave(writer, tarc_region(archive, "main"));
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    check(tarc_open(argv[1], NULL, &archive));
    tarc_enter(tarc_thread_writer(archive), tarc_region(archive, "main"));
    for (size_t i = 0; i < FUNCTIONS; i++)
        regions[i] = tarc_region(archive, functions[i]);
    for (size_t i = 0; i < TASKS; i++)
        tasks[i] = (task){PTHREAD_MUTEX_INITIALIZER, .state = i};
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS] = {1, 2, 3, 4};
    for (long generation = strtol(argv[2], NULL, 10); generation > 0; generation--) {
        for (size_t i = 0; i < THREADS; i++)
            if (pthread_create(&threads[i], NULL, work, &seeds[i]) != 0)
                return 1;
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    check(tarc_close(archive));
    return 0;
}
