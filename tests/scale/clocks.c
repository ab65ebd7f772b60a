/* Usage: clocks RANKS LATENCY DELAY PERCENT
 *
 * Simulated hosts, whose clocks are an hour apart, measure their offsets. A message takes LATENCY
 * nanoseconds, and PERCENT of them up to DELAY more, but no less than half that. Prints each
 * rank's error in nanoseconds, and the rounds. */
#include "coll/sync.h"
#include "network.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SECOND UINT64_C(1000000000)

static uint64_t latency, delay, percent;

static uint64_t skew(uint32_t rank)
{
    return rank * 3600 * SECOND;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    uint64_t now = running_time() + skew(running_rank());
    *time = (struct timespec){(time_t)(now / SECOND), (long)(now % SECOND)};
    return 0;
}

static uint64_t draw_delay(uint32_t from, uint32_t to)
{
    (void)from, (void)to;
    static unsigned short seed[3] = {1, 2, 3};
    bool is_delayed = (uint64_t)nrand48(seed) % 100 < percent;
    return latency + (is_delayed ? delay - (uint64_t)nrand48(seed) % (delay / 2) : 0);
}

static void run_rank(const tarc_collective *collective)
{
    clock_point point;
    if (team_sync_clocks(&(team){.backend = *collective}, collective->rank, &point) != TARC_OK)
        errx(1, "%s", tarc_error_message());
    printf("%" PRIu32 " %" PRId64 "\n", collective->rank,
           (int64_t)(point.offset + skew(collective->rank)));
    costs most = network_end_phase();
    if (collective->rank == 0)
        printf("rounds %" PRIu64 "\n", most.rounds);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: clocks RANKS LATENCY DELAY PERCENT");
    latency = strtoull(argv[2], NULL, 10);
    delay = strtoull(argv[3], NULL, 10);
    percent = strtoull(argv[4], NULL, 10);
    network_delay = draw_delay;
    network_run((uint32_t)strtoul(argv[1], NULL, 10), run_rank);
    return 0;
}
