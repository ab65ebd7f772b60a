/* replay FLAT ARCHIVE: the ranks share out a trace's locations and write them into one archive. */
#include "replay.h"

#include <tarc/mpi.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc != 3)
        errx(2, "usage: replay FLAT ARCHIVE");
    const flat_trace *trace = trace_load(argv[1]);
    const tarc_options options = {.caller_ids = true,
                                  .clock = TARC_CLOCK_CALLER,
                                  .ticks_per_second = trace->ticks_per_second};
    tarc_archive *archive;
    must(tarc_mpi_open(argv[2], MPI_COMM_WORLD, &options, &archive));
    for (size_t i = (size_t)rank; i < trace->location_count; i += (size_t)size)
        replay_location_into_tarc(archive, &trace->locations[i], (replay_plan){.way = AS_RECORDED});
    if (rank == 0)
        replay_definitions_into_tarc(archive, trace);
    must(tarc_close(archive));
    return MPI_Finalize();
}
