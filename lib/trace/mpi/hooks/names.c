#include "names.h"

/* How an ompi_group_t and an ompi_proc_t begin in Open MPI 3 to 5, unless built for debugging. */
typedef struct process_head {
    uint64_t list_item[5];
    process_name name;
} process_head;

typedef struct group_head {
    uint64_t object[2];
    int size, own_rank, fortran_handle;
    const uintptr_t *processes; /* NULL in a sparse group */
} group_head;

bool has_names(MPI_Group group)
{
#if defined OPEN_MPI && OMPI_MAJOR_VERSION >= 3 && OMPI_MAJOR_VERSION <= 5
    const group_head *head = (const group_head *)group;
    int size = 0, own_rank = 0;
    PMPI_Group_size(group, &size);
    PMPI_Group_rank(group, &own_rank);
    return head->size == size && head->own_rank == own_rank &&
           head->fortran_handle == PMPI_Group_c2f(group) && head->processes;
#else
    (void)group;
    return false;
#endif
}

/* Until Open MPI has dealt with a process, it has an odd number in place of a pointer: the name,
 * with the lower half of the job moved up a bit. Another thread may replace it at any time. */
process_name name_of(MPI_Group group, int rank)
{
    const group_head *head = (const group_head *)(uintptr_t)group;
    uintptr_t entry = __atomic_load_n(&head->processes[rank], __ATOMIC_ACQUIRE);
    if (entry & 1)
        return (process_name){(entry & 0xffff0000) | (entry & 0xffff) >> 1, entry >> 32};
    return ((const process_head *)entry)->name;
}
