/* crowded_archive PATH RANKS CALLS: writes an archive that fills every part of a report. Each rank
 * makes so many short calls of many regions, and exchanges messages with many others. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/tarc.h>

enum { COMMON_REGIONS = 14, RARE_REGIONS = 3000, LONG_NAME = 2000, MOST_PEERS = 128 };
enum { TICKS_A_CALL = 100000 };

static void must(tarc_status status)
{
    if (status != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

/* Rare names are long, and made of what takes most room in a page. */
static tarc_id region_number(tarc_archive *archive, unsigned number)
{
    char name[LONG_NAME + 1] = "";
    if (number >= COMMON_REGIONS)
        memset(name, '<', LONG_NAME);
    name[snprintf(name, sizeof name, "region %u", number)] = number < COMMON_REGIONS ? 0 : '<';
    return tarc_region(archive, name);
}

static uint64_t write_calls(tarc_archive *archive, tarc_writer *writer, unsigned calls)
{
    tarc_id common[COMMON_REGIONS];
    for (unsigned i = 0; i < COMMON_REGIONS; i++)
        common[i] = region_number(archive, i);
    bool has_rare = tarc_about(archive)->rank == 0;
    uint64_t time = 0;
    for (unsigned call = 0; call < calls; call++, time += TICKS_A_CALL) {
        tarc_id region = has_rare && call < RARE_REGIONS
                             ? region_number(archive, COMMON_REGIONS + call)
                             : common[random() % (1 + random() % COMMON_REGIONS)];
        tarc_enter_at(writer, time, region);
        tarc_leave_at(writer, time + TICKS_A_CALL - (uint64_t)random() % (TICKS_A_CALL / 2),
                      region);
    }
    return time;
}

static void write_messages(tarc_archive *archive, tarc_writer *writer, uint64_t time)
{
    uint32_t rank = tarc_about(archive)->rank, size = tarc_about(archive)->size;
    tarc_id world = tarc_world(archive), call = tarc_region(archive, "MPI_Sendrecv");
    for (uint32_t far = 1; far < size; far += size / MOST_PEERS + 1, time += 1000) {
        tarc_enter_at(writer, time, call);
        tarc_write_mpi_send(writer, time + (uint64_t)random() % 1000, (rank + far) % size, world, 0,
                            (uint64_t)random());
        tarc_write_mpi_recv(writer, time + 1000, (rank + size - far) % size, world, 0, 0);
        tarc_leave_at(writer, time + 1000, call);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: crowded_archive PATH RANKS CALLS");
    tarc_options options = {.size = (uint32_t)strtoul(argv[2], NULL, 10),
                            .join = true,
                            .job = "crowd",
                            .world = "all",
                            .clock = TARC_CLOCK_CALLER,
                            .stage = "memory"};
    for (; options.rank < options.size; options.rank++) {
        tarc_archive *archive;
        must(tarc_open(argv[1], &options, &archive));
        tarc_writer *writer = tarc_thread_writer(archive);
        write_messages(archive, writer,
                       write_calls(archive, writer, (unsigned)strtoul(argv[3], NULL, 10)));
        must(tarc_close(archive));
    }
    return 0;
}
