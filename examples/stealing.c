/* A small work-stealing runtime without MPI. Each process, or locality, counts the primes in its
 * share of a range, and all write one archive.
 *
 *   for rank in 0 1 2 3; do ./stealing primes.tarc $rank 4 & done; wait
 *   mpirun -n 4 ./stealing primes.tarc
 *
 * A task splits its range between two children and is suspended. The worker that finishes the
 * second child resumes it, and that is often another thread. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tarc/tarc.h>

enum { WORKERS = 3, LEAVES = 128, TASKS = 2 * LEAVES - 1, LEAF_NUMBERS = 2000 };

/* The tasks form a heap: the children of task i are 2i + 1 and 2i + 2. */
typedef struct {
    unsigned first, count, primes;
    bool has_split;
    atomic_int unfinished_children;
} task;

typedef struct {
    pthread_t thread;
    pthread_mutex_t lock;
    int queue[2 * TASKS], oldest, end;
} worker;

static task tasks[TASKS];
static worker workers[WORKERS];
static atomic_bool all_done;

static tarc_archive *archive;
static tarc_id range_region, search_region, queue_counter;

static void push(worker *self, int id)
{
    pthread_mutex_lock(&self->lock);
    self->queue[self->end++] = id;
    int length = self->end - self->oldest;
    pthread_mutex_unlock(&self->lock);
    tarc_count(tarc_thread_writer(archive), queue_counter, length);
}

/* A worker takes its own newest task, or else another's oldest. -1 if there is none. */
static int take(worker *self)
{
    int id = -1;
    for (int step = 0; step < WORKERS && id < 0; step++) {
        worker *owner = &workers[(self - workers + step) % WORKERS];
        pthread_mutex_lock(&owner->lock);
        if (owner->oldest < owner->end)
            id = owner == self ? owner->queue[--owner->end] : owner->queue[owner->oldest++];
        pthread_mutex_unlock(&owner->lock);
    }
    return id;
}

static void split(worker *self, tarc_writer *writer, int id)
{
    task *parent = &tasks[id];
    parent->has_split = true;
    parent->unfinished_children = 2;
    for (int half = 0; half < 2; half++) {
        int child = 2 * id + 1 + half;
        tasks[child].count = parent->count / 2;
        tasks[child].first = parent->first + half * tasks[child].count;
        tarc_task_create(writer, child, id, range_region);
    }
    tarc_task_suspend(writer, id); /* before a child can finish and have it resumed */
    push(self, 2 * id + 1);
    push(self, 2 * id + 2);
}

static void search(tarc_writer *writer, task *leaf)
{
    tarc_enter(writer, search_region);
    for (unsigned number = leaf->first; number < leaf->first + leaf->count; number++) {
        unsigned divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        leaf->primes += number > 1 && divisor * divisor > number;
    }
    tarc_leave(writer, search_region);
}

static void run(worker *self, tarc_writer *writer, int id)
{
    task *current = &tasks[id];
    tarc_task_resume(writer, id);
    if (current->has_split) {
        current->primes = tasks[2 * id + 1].primes + tasks[2 * id + 2].primes;
    } else if (current->count > LEAF_NUMBERS) {
        split(self, writer, id);
        return;
    } else {
        search(writer, current);
    }
    tarc_task_end(writer, id);
    if (id == 0)
        all_done = true;
    else if (--tasks[(id - 1) / 2].unfinished_children == 0)
        push(self, (id - 1) / 2);
}

static void *work(void *self)
{
    tarc_writer *writer = tarc_thread_writer(archive); /* closed when this thread ends */
    while (!all_done) {
        int id = take(self);
        if (id >= 0)
            run(self, writer, id);
        else
            sched_yield();
    }
    return NULL;
}

static int fail(const char *message)
{
    fprintf(stderr, "stealing: %s\n", message);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 4)
        return fail("give ARCHIVE under a launcher, or else ARCHIVE RANK SIZE");
    /* With no size stated, rank and size are the launcher's. */
    tarc_options options = {.rendezvous = true, .creator = "work-stealing example"};
    if (argc == 4) {
        options.rank = (uint32_t)strtoul(argv[2], NULL, 10);
        options.size = (uint32_t)strtoul(argv[3], NULL, 10);
    }
    if (tarc_open(argv[1], &options, &archive) != TARC_OK)
        return fail(tarc_error_message());
    range_region = tarc_region(archive, "count range");
    search_region = tarc_region(archive, "search");
    queue_counter = tarc_counter(archive, "queue length", "tasks");

    uint32_t rank = tarc_about(archive)->rank;
    tasks[0].count = LEAVES * LEAF_NUMBERS;
    tasks[0].first = rank * tasks[0].count;
    tarc_task_create(tarc_thread_writer(archive), 0, TARC_NO_TASK, range_region);
    for (int i = 0; i < WORKERS; i++)
        pthread_mutex_init(&workers[i].lock, NULL);
    push(&workers[0], 0);
    for (int i = 1; i < WORKERS; i++)
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            return fail("cannot start a thread");
    work(&workers[0]);
    for (int i = 1; i < WORKERS; i++)
        pthread_join(workers[i].thread, NULL);

    printf("locality %u found %u primes\n", rank, tasks[0].primes);
    return tarc_close(archive) == TARC_OK ? 0 : fail(tarc_error_message());
}
