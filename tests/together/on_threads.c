/* Usage: together RANKS PATH SCENARIO [NUMBER...]
 *
 * The ranks are threads, and the callbacks are as strict as their contract allows: a send blocks
 * until it is received, and the two sizes must be equal. */
#include "together.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANKS = 1024 };

static struct rank {
    pthread_t thread;
    pthread_cond_t changed;
    bool offering;
    uint32_t to;
    const void *bytes;
    size_t size;
} ranks[MAX_RANKS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t rank_count;
static int argument_count;
static char **arguments;

static void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "together: %s\n", complaint);
    abort();
}

static struct rank *peer_of(const struct rank *self, uint32_t peer)
{
    require(pthread_equal(self->thread, pthread_self()), "a callback on another thread");
    require(peer < rank_count && &ranks[peer] != self, "no such peer");
    return &ranks[peer];
}

static int send_bytes(void *context, uint32_t to, const void *bytes, size_t size)
{
    struct rank *self = context;
    pthread_mutex_lock(&lock);
    struct rank *receiver = peer_of(self, to);
    self->offering = true;
    self->to = to;
    self->bytes = bytes;
    self->size = size;
    pthread_cond_signal(&receiver->changed);
    while (self->offering)
        pthread_cond_wait(&self->changed, &lock);
    pthread_mutex_unlock(&lock);
    return 0;
}

static int receive_bytes(void *context, uint32_t from, void *bytes, size_t size)
{
    struct rank *self = context;
    pthread_mutex_lock(&lock);
    struct rank *sender = peer_of(self, from);
    while (!sender->offering || &ranks[sender->to] != self)
        pthread_cond_wait(&self->changed, &lock);
    require(sender->size == size, "a receive differs in size from its send");
    memcpy(bytes, sender->bytes, size);
    sender->offering = false;
    pthread_cond_signal(&sender->changed);
    pthread_mutex_unlock(&lock);
    return 0;
}

static void *start_rank(void *context)
{
    tarc_collective collective = {.rank = (uint32_t)((struct rank *)context - ranks),
                                  .size = rank_count,
                                  .context = context,
                                  .send = send_bytes,
                                  .receive = receive_bytes};
    run_rank(&collective, argument_count, arguments);
    return NULL;
}

int main(int argc, char **argv)
{
    require(argc > 3, "too few arguments");
    rank_count = (uint32_t)strtoul(argv[1], NULL, 10);
    require(rank_count <= MAX_RANKS, "too many ranks");
    argument_count = argc - 2;
    arguments = argv + 2;

    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < rank_count; i++) {
        pthread_cond_init(&ranks[i].changed, NULL);
        require(pthread_create(&ranks[i].thread, NULL, start_rank, &ranks[i]) == 0, "no thread");
    }
    pthread_mutex_unlock(&lock);
    for (uint32_t i = 0; i < rank_count; i++)
        pthread_join(ranks[i].thread, NULL);
    return 0;
}
