/* Turning MPI's groups into ranges of the ranks of worlds. */
#ifndef TRACE_MPI_MEMBERS_H
#define TRACE_MPI_MEMBERS_H

#include "hooks.h"

typedef struct rank_range {
    tarc_key world; /* all zero for processes that the tracer was never told about */
    int64_t first, count, stride;
} rank_range;

typedef ARRAY(rank_range) range_list;

typedef struct members {
    tarc_key key; /* the same in every process that knows them all */
    tarc_id group;
} members;

/* Empty if memory ran out. The caller frees it. */
range_list ranges_of(MPI_Group group);

members define_members(MPI_Group group);

/* Says who the processes of a group are. Takes over the group and the list. */
void members_learn(MPI_Group group, range_list list);

void members_begin(void);
void members_end(void);

#endif
