#include "network.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 * 1024 };

typedef struct rank {
    ucontext_t context;
    struct rank *next_ready;
    const struct rank *awaited; /* the peer of the send or receive that it is blocked in */
    bool sending;
    void *bytes;
    size_t size;
    costs spent;
    uint64_t time;
} rank;

uint64_t (*network_delay)(uint32_t from, uint32_t to);

static rank *ranks, *ready;
static _Thread_local rank *running; /* a thread that the library starts is no rank */
static uint32_t rank_count, arrived, finished;
static ucontext_t scheduler;
static void (*rank_body)(const tarc_collective *collective);

costs *running_costs(void)
{
    return running ? &running->spent : NULL;
}

uint32_t running_rank(void)
{
    return running ? (uint32_t)(running - ranks) : 0;
}

uint64_t running_time(void)
{
    return running->time++;
}

static void wake(rank *sleeper)
{
    sleeper->next_ready = ready;
    ready = sleeper;
}

static void block(void)
{
    swapcontext(&running->context, &scheduler);
}

static uint64_t greater(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

static void charge(costs *spent, uint64_t round, size_t size)
{
    spent->rounds = round;
    spent->bytes += size;
    spent->largest_message = greater(spent->largest_message, size);
}

/* A message takes one round, which begins when both sides are there. */
static int transfer(uint32_t peer_rank, bool sending, void *bytes, size_t size)
{
    rank *self = running, *peer = &ranks[peer_rank];
    if (peer->awaited != self || peer->sending == sending) {
        self->awaited = peer;
        self->sending = sending;
        self->bytes = bytes;
        self->size = size;
        block();
        return 0;
    }
    if (peer->size != size)
        errx(1, "a receive differs in size from its send");
    memcpy(sending ? peer->bytes : bytes, sending ? bytes : peer->bytes, size);
    uint64_t round = greater(self->spent.rounds, peer->spent.rounds) + 1;
    charge(&self->spent, round, size);
    charge(&peer->spent, round, size);
    uint32_t from = sending ? running_rank() : peer_rank, to = sending ? peer_rank : running_rank();
    self->time = peer->time =
        greater(self->time, peer->time) + (network_delay ? network_delay(from, to) : 1000);
    peer->awaited = NULL;
    wake(peer);
    return 0;
}

static int send_bytes(void *context, uint32_t to, const void *bytes, size_t size)
{
    (void)context;
    return transfer(to, true, (void *)bytes, size);
}

static int receive_bytes(void *context, uint32_t from, void *bytes, size_t size)
{
    (void)context;
    return transfer(from, false, bytes, size);
}

costs network_end_phase(void)
{
    static costs most;
    if (++arrived < rank_count) {
        block();
        return most;
    }
    arrived = 0;
    most = (costs){0};
    for (rank *each = ranks; each < ranks + rank_count; each++) {
        costs *spent = &each->spent;
        most.rounds = greater(most.rounds, spent->rounds);
        most.bytes = greater(most.bytes, spent->bytes);
        most.largest_message = greater(most.largest_message, spent->largest_message);
        most.peak_heap = spent->peak_heap > most.peak_heap ? spent->peak_heap : most.peak_heap;
        *spent = (costs){.heap = spent->heap, .peak_heap = spent->heap};
        if (each != running)
            wake(each);
    }
    return most;
}

static void start_rank(void)
{
    rank_body(&(tarc_collective){
        .rank = running_rank(), .size = rank_count, .send = send_bytes, .receive = receive_bytes});
    finished++;
}

static void prepare(rank *self, char *stack)
{
    getcontext(&self->context);
    self->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    self->context.uc_link = &scheduler;
    makecontext(&self->context, start_rank, 0);
    wake(self);
}

void network_run(uint32_t size, void (*body)(const tarc_collective *collective))
{
    /* One mapping for all stacks, since a process may have only 65,530. */
    char *stacks = mmap(NULL, (size_t)size * STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    ranks = calloc(size, sizeof *ranks);
    if (stacks == MAP_FAILED || !ranks)
        err(1, "no memory for %u ranks", size);
    rank_count = size;
    rank_body = body;
    for (size_t i = size; i-- > 0;)
        prepare(&ranks[i], stacks + i * STACK_BYTES);
    while ((running = ready)) {
        ready = running->next_ready;
        swapcontext(&scheduler, &running->context);
    }
    if (finished != size)
        errx(1, "%u ranks wait for ever", size - finished);
    munmap(stacks, (size_t)size * STACK_BYTES);
    free(ranks);
}
