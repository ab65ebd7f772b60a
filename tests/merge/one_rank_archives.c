/* one_rank_archives DIRECTORY JOB RANKS STEPS: each rank of a chain writes DIRECTORY/RANK.tarc on
 * its own, by the real clock. Every tenth rank also sends a message that nobody receives. */
#include <tarc/tarc.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHAIN_TAG = 1, LOST_TAG = 2 };

static void write_rank(const char *path, const char *job, uint32_t rank, uint32_t size, int steps)
{
    tarc_archive *archive;
    char own_name[32];
    snprintf(own_name, sizeof own_name, "phase %u", rank % 7);
    if (tarc_open(path, &(tarc_options){.rank = rank, .size = size, .job = job}, &archive) !=
        TARC_OK)
        errx(1, "%s", tarc_error_message());
    tarc_writer *writer = tarc_thread_writer(archive);
    tarc_id whole = tarc_region(archive, "main"), phase = tarc_region(archive, own_name);
    tarc_id world = tarc_world(archive);
    tarc_enter(writer, whole);
    for (int step = 0; step < steps; step++) {
        tarc_enter(writer, phase);
        if (rank > 0)
            tarc_receive(writer, world, rank - 1, CHAIN_TAG, 8);
        if (rank + 1 < size)
            tarc_send(writer, world, rank + 1, CHAIN_TAG, 8);
        tarc_leave(writer, phase);
    }
    if (rank % 10 == 0)
        tarc_send(writer, world, size - 1, LOST_TAG, 8);
    tarc_leave(writer, whole);
    if (tarc_close(archive) != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: one_rank_archives DIRECTORY JOB RANKS STEPS");
    uint32_t size = (uint32_t)strtoul(argv[3], NULL, 10);
    for (uint32_t rank = 0; rank < size; rank++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%u.tarc", argv[1], rank);
        write_rank(path, argv[2], rank, size, (int)strtol(argv[4], NULL, 10));
    }
    return 0;
}
