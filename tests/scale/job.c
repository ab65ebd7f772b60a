/* Usage: job PATH RANKS REGIONS native|declared
 *
 * A job on a square grid of simulated ranks opens an archive, records, and closes it. Prints the
 * costs of each phase on its busiest rank, one JSON object a line. */
#include "network.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/tarc.h>

static const char *path;
static uint32_t region_count, width;
static bool declared;

static void check(tarc_status status)
{
    if (status != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

static void end_phase(const char *name)
{
    costs most = network_end_phase();
    if (running_rank() == 0)
        printf("{\"phase\": \"%s\", \"rounds\": %" PRIu64 ", \"bytes\": %" PRIu64
               ", \"largest_message\": %" PRIu64 ", \"heap\": %" PRId64 "}\n",
               name, most.rounds, most.bytes, most.largest_message, most.peak_heap);
}

static const char *region_name(uint32_t number)
{
    static char name[64];
    snprintf(name, sizeof name, "solver::kernel_%" PRIu32 "(grid const&)", number);
    return name;
}

static tarc_id define_line(tarc_archive *archive, const char *name, uint32_t first, uint32_t stride)
{
    uint32_t *members = calloc(width, sizeof *members), identity[] = {first, stride};
    if (!members)
        err(1, "calloc");
    for (uint32_t i = 0; i < width; i++)
        members[i] = first + i * stride;
    tarc_key key = tarc_key_derive(tarc_about(archive)->world, identity, sizeof identity);
    tarc_id communicator = tarc_communicator(archive, name, key, members, width);
    free(members);
    return communicator;
}

/* Every rank meets the regions in another order, and so has other ids for them. */
static void record_native(tarc_archive *archive, uint32_t rank)
{
    tarc_writer *writer =
        tarc_writer_open(archive, tarc_location(archive, "main", TARC_LOCATION_TYPE_CPU_THREAD));
    for (uint32_t i = 0; i < region_count; i++) {
        tarc_id region = tarc_region(archive, region_name((rank + i) % region_count));
        check(tarc_enter(writer, region));
        check(tarc_leave(writer, region));
    }
    uint32_t x = rank % width, y = rank / width;
    tarc_id row = define_line(archive, "row", y * width, 1);
    tarc_id column = define_line(archive, "column", x, width);
    check(tarc_send(writer, row, (x + 1) % width, 0, 8));
    check(tarc_send(writer, column, (y + 1) % width, 0, 8));
    check(tarc_receive(writer, row, (x + width - 1) % width, 0, 8));
    check(tarc_receive(writer, column, (y + width - 1) % width, 0, 8));
    check(tarc_collective_begin(writer));
    check(tarc_collective_end(writer, tarc_world(archive), TARC_COLLECTIVE_OP_BARRIER, TARC_NO_RANK,
                              0, 0));
    check(tarc_writer_close(writer));
}

static tarc_definition definition_of(uint32_t kind, const uint64_t *fields)
{
    return (tarc_definition){.kind = kind, .fields = fields};
}

static void declare_globals(tarc_archive *archive, uint32_t size)
{
    for (uint64_t id = 0; id < region_count; id++) {
        tarc_definition name = {
            .kind = TARC_DEFINITION_STRING, .fields = &id, .text = region_name((uint32_t)id)};
        tarc_definition region =
            definition_of(TARC_DEFINITION_REGION, (uint64_t[10]){id, id, id, id});
        check(tarc_declare(archive, &name));
        check(tarc_declare(archive, &region));
    }
    for (uint64_t id = 0; id < size; id++) {
        tarc_definition location = definition_of(
            TARC_DEFINITION_LOCATION, (uint64_t[]){id, 0, TARC_LOCATION_TYPE_CPU_THREAD, 0, 0});
        check(tarc_declare(archive, &location));
    }
}

/* As OTF2's callers do: the root declares everything, and each rank its own clock offsets. */
static void record_declared(tarc_archive *archive, uint32_t rank)
{
    tarc_writer *writer = tarc_writer_open(archive, rank);
    for (uint32_t i = 0; i < region_count; i++) {
        check(tarc_enter_at(writer, 2 * i, (rank + i) % region_count));
        check(tarc_leave_at(writer, 2 * i + 1, (rank + i) % region_count));
    }
    check(tarc_writer_close(writer));
    for (uint64_t end = 0; end < 2; end++) {
        tarc_definition offset = definition_of(TARC_DEFINITION_CLOCK_OFFSET,
                                               (uint64_t[]){end * 2 * region_count, rank, 0});
        check(tarc_declare_local(archive, rank, &offset));
    }
    if (rank == 0)
        declare_globals(archive, tarc_about(archive)->size);
}

static void run_rank(const tarc_collective *collective)
{
    tarc_options options = {.collective = collective,
                            .caller_ids = declared,
                            .clock = declared ? TARC_CLOCK_CALLER : TARC_CLOCK_MONOTONIC};
    tarc_archive *archive;
    check(tarc_open(path, &options, &archive));
    end_phase("open");
    (declared ? record_declared : record_native)(archive, collective->rank);
    check(tarc_close(archive));
    end_phase("close");
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: job PATH RANKS REGIONS native|declared");
    path = argv[1];
    uint32_t size = (uint32_t)strtoul(argv[2], NULL, 10);
    region_count = (uint32_t)strtoul(argv[3], NULL, 10);
    declared = strcmp(argv[4], "declared") == 0;
    while (width * width < size)
        width++;
    if (size < 4 || width * width != size)
        errx(2, "the ranks must make a square");
    network_run(size, run_rank);
    return 0;
}
