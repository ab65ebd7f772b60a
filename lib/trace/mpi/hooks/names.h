/* The names that Open MPI gives to the processes of a group.
 *
 * Its MPI_Group_translate_ranks searches one group for each member of the other, and no function of
 * MPI tells more than whether two processes are the same. So the names are read from its memory. */
#ifndef TRACE_MPI_NAMES_H
#define TRACE_MPI_NAMES_H

#include "hooks.h"

typedef struct process_name {
    uint32_t job, rank;
} process_name;

/* False in another MPI, and where the group is not laid out as expected. */
bool has_names(MPI_Group group);

process_name name_of(MPI_Group group, int rank);

#endif
