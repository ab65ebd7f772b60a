/* One rank hands more than 4 GiB up the tree. Nearly all of it is zero, and neither side touches
 * those pages, so they take no memory. Prints what the root received. */
#include "coll/team.h"
#include "network.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define TOTAL ((UINT64_C(4) << 30) + 12345)
#define MARK_DISTANCE (UINT64_C(1) << 28)

static const tarc_collective *real;

/* Reading zeros is many times quicker from huge pages. */
static void prefer_huge_pages(uint8_t *data)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    madvise(data - (uintptr_t)data % page, TOTAL, MADV_HUGEPAGE);
}

static tarc_status pack(void *context, bytes *data)
{
    (void)context;
    uint8_t *room = bytes_room(data, TOTAL);
    if (!room)
        return fail_memory();
    prefer_huge_pages(room);
    for (uint64_t at = 0; at < TOTAL; at += MARK_DISTANCE)
        memcpy(room + at, &(uint64_t){at + 1}, sizeof at);
    data->size = TOTAL;
    return TARC_OK;
}

static tarc_status absorb(void *context, const bytes *data)
{
    (void)context;
    size_t marks = 0;
    for (uint64_t at = 0; at < data->size; at += MARK_DISTANCE)
        marks += memcmp(data->data + at, &(uint64_t){at + 1}, sizeof at) == 0;
    printf("%zu bytes with %zu marks in place\n", data->size, marks);
    return TARC_OK;
}

static int receive_sparsely(void *context, uint32_t from, void *data, size_t size)
{
    static uint8_t piece[TARC_MAX_MESSAGE_BYTES];
    static size_t received;
    if (size > sizeof piece || real->receive(context, from, piece, size) != 0)
        return 1;
    if (++received == 2)
        prefer_huge_pages(data);
    if (memcmp(data, piece, size) != 0)
        memcpy(data, piece, size);
    return 0;
}

static void run_rank(const tarc_collective *collective)
{
    team ranks = {.backend = *collective};
    if (collective->rank == 0) {
        real = collective;
        ranks.backend.receive = receive_sparsely;
    }
    team_status status = {.dropped = UINT64_C(3) << 30};
    team_gather(&ranks, &status, &(team_load){absorb, pack, NULL});
    if (status.first.status != TARC_OK)
        errx(1, "%s", status.first.message);
    if (collective->rank == 0)
        printf("%" PRIu64 " dropped\n", status.dropped);
}

int main(void)
{
    network_run(2, run_rank);
    return 0;
}
