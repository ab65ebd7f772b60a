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

/* If every member of a communicator in irregular order wrote all the others down, the archive would
 * grow with their square. Readers take it from its lowest rank. So only the first members write a
 * list of more ranges than this, and they are enough to outlast the loss of a host. */
enum { LONG_LIST = 256, FIRST_MEMBERS = 256 };
bool is_among_first(range_list list);

/* Takes over the list. Unless `in_full`, a long one is written as so many unknown processes. */
members define_members(range_list list, bool in_full);

/* Says who the processes of a group are. Takes over the group and the list. */
void members_learn(MPI_Group group, range_list list);

/* Takes over the group of the whole world. */
void members_begin(MPI_Group group);
void members_end(void);

#endif
