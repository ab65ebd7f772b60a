/* One rank's part in opening, writing and closing an archive with others. The same code runs on
 * MPI ranks (on_mpi.c) and on threads (on_threads.c). */
#ifndef TOGETHER_H
#define TOGETHER_H

#include <tarc/tarc.h>

/* Arguments: PATH SCENARIO [NUMBER...]. Writes what the rank was told to ./outcome.RANK. */
void run_rank(const tarc_collective *collective, int argc, char **argv);

/* While not 0, the errno that the calling thread gets for making a directory, or a file. */
extern _Thread_local int directory_fault, file_fault;

/* Makes permission bits count for the calling thread, even if it is root's. */
void obey_permissions(void);

#endif
