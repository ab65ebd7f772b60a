/* awkward_run KIND PATH COUNT: writes an archive that tempts an analysis to keep all of it.
 *   ring     four ranks pass so many messages round, each late in its own way
 *   sends    so many sends that nobody receives but for the last ten; tags: each has its own tag
 *   paused   so many barriers of three ranks, of which one records only the first and the last
 *   regions  two ranks that each call so many regions, the same ones in opposite orders
 *   threads  so many threads, one after another */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/tarc.h>

enum { STEP = 1000, CALLS_OF_A_THREAD = 10000 };

typedef struct {
    tarc_archive *archive;
    tarc_writer *writer;
    tarc_id world, call;
    uint32_t rank, count;
} job;

static void must(tarc_status status)
{
    if (status != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

static void write_ring(const job *own)
{
    for (uint64_t time = 0; time < (uint64_t)own->count * STEP; time += STEP) {
        uint64_t late = time + (uint64_t)random() % (STEP / 2);
        tarc_enter_at(own->writer, late, own->call);
        tarc_write_mpi_send(own->writer, late, (own->rank + 1) % 4, own->world, 0, 8);
        tarc_write_mpi_recv(own->writer, time + STEP - 1, (own->rank + 3) % 4, own->world, 0, 8);
        tarc_leave_at(own->writer, time + STEP - 1, own->call);
    }
}

static void write_sends(const job *own, bool with_tags)
{
    for (uint32_t i = own->rank ? own->count - 10 : 0; i < own->count; i++) {
        uint64_t time = (uint64_t)i * STEP + own->rank;
        tarc_enter_at(own->writer, time, own->call);
        if (own->rank == 0)
            tarc_write_mpi_send(own->writer, time, 1, own->world, with_tags ? i : 0, 8);
        else
            tarc_write_mpi_recv(own->writer, time, 0, own->world, with_tags ? i : 0, 8);
        tarc_leave_at(own->writer, time, own->call);
    }
}

static void write_barriers(const job *own)
{
    for (uint64_t i = 0; i < own->count; i++) {
        uint64_t begin = i * STEP + own->rank, end = i * STEP + STEP / 2;
        if (own->rank == 2 && i > 0 && i + 1 < own->count)
            continue;
        tarc_enter_at(own->writer, begin, own->call);
        tarc_write_mpi_collective_begin(own->writer, begin);
        tarc_write_waits_for(own->writer, begin, TARC_WAIT_REASON_COLLECTIVE, own->world,
                             TARC_NO_RANK, 0, TARC_COLLECTIVE_OP_BARRIER, i);
        tarc_write_mpi_collective_end(own->writer, end, TARC_COLLECTIVE_OP_BARRIER, own->world,
                                      TARC_NO_RANK, 0, 0);
        tarc_leave_at(own->writer, end, own->call);
    }
}

static void write_threads(const job *own)
{
    for (uint64_t thread = 0, time = 0; thread < own->count; thread++) {
        tarc_writer *writer = tarc_writer_open(
            own->archive, tarc_location(own->archive, "worker", TARC_LOCATION_TYPE_CPU_THREAD));
        for (int i = 0; i < CALLS_OF_A_THREAD; i++, time += 2) {
            tarc_enter_at(writer, time, own->call);
            tarc_leave_at(writer, time + 1, own->call);
        }
        must(tarc_writer_close(writer));
    }
}

static void write_regions(const job *own)
{
    for (uint64_t i = 0; i < own->count; i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "kernel number %u",
                       (unsigned)(own->rank ? own->count - 1 - i : i));
        tarc_id region = tarc_region(own->archive, name);
        tarc_enter_at(own->writer, i * STEP, region);
        tarc_leave_at(own->writer, i * STEP + 1, region);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: awkward_run KIND PATH COUNT");
    bool ring = strcmp(argv[1], "ring") == 0, paused = strcmp(argv[1], "paused") == 0;
    bool threads = strcmp(argv[1], "threads") == 0;
    tarc_options options = {.size = ring      ? 4
                                    : paused  ? 3
                                    : threads ? 1
                                              : 2,
                            .join = true,
                            .job = "awkward",
                            .world = "all",
                            .clock = TARC_CLOCK_CALLER,
                            .stage = "memory"};
    for (; options.rank < options.size; options.rank++) {
        job own = {.rank = options.rank, .count = (uint32_t)strtoul(argv[3], NULL, 10)};
        must(tarc_open(argv[2], &options, &own.archive));
        own.writer = tarc_thread_writer(own.archive);
        own.world = tarc_world(own.archive);
        own.call = tarc_region(own.archive, "MPI_Call");
        if (ring)
            write_ring(&own);
        else if (paused)
            write_barriers(&own);
        else if (threads)
            write_threads(&own);
        else if (strcmp(argv[1], "regions") == 0)
            write_regions(&own);
        else
            write_sends(&own, strcmp(argv[1], "tags") == 0);
        must(tarc_close(own.archive));
    }
    return 0;
}
