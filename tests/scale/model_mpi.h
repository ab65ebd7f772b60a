/* An MPI for one rank of a job of any size, in which the others are imagined. It is built with the
 * header of each family, and its groups cost what they do in the real one. */
#ifndef SCALE_MODEL_MPI_H
#define SCALE_MODEL_MPI_H

#pragma GCC visibility push(default)
#include <mpi.h>

enum { OWN_JOB, PARENT_JOB, CHILD_JOB };

typedef struct member {
    int job, rank;
} member;

typedef struct member_list {
    const member *at;
    int count;
} member_list;

/* Before MPI_Init. With `debugging`, Open MPI's objects have the header of such a build. */
void model_begin(int rank, member_list world, member_list parents, int debugging);

/* What the next call that makes a communicator will give. `remote` may be empty. */
void model_prepare(member_list local, member_list remote);
#pragma GCC visibility pop

#endif
