/* Thousands of ranks as coroutines of one thread, on a network that counts what they do. */
#ifndef SCALE_NETWORK_H
#define SCALE_NETWORK_H

#include <tarc/archive.h>

typedef struct costs {
    uint64_t rounds; /* messages, one after another, that led up to this rank's present */
    uint64_t bytes;  /* sent and received */
    uint64_t largest_message;
    int64_t heap, peak_heap;
} costs;

/* Runs `body` on every rank. Ends the program if they deadlock. */
void network_run(uint32_t size, void (*body)(const tarc_collective *collective));

/* Waits for all ranks, and starts their counts afresh. Returns the greatest of each. */
costs network_end_phase(void);

/* The nanoseconds that a message takes; 1,000 unless this is set. */
extern uint64_t (*network_delay)(uint32_t from, uint32_t to);

/* The running rank's simulated nanoseconds. They pass in messages, and by one at each reading. */
uint64_t running_time(void);

/* NULL outside a rank. */
costs *running_costs(void);
uint32_t running_rank(void);

#endif
