/* Puts the state of each thread into words, and gathers threads for which the words are alike. */
#ifndef TOOLS_STUCK_GROUPS_H
#define TOOLS_STUCK_GROUPS_H

#include "rank_set.h"

/* The texts have names as they are in the archive. */
typedef struct group {
    tarc_ranges ranks;
    char *thread;       /* "" for a process with only one */
    char *state;        /* such as "in MPI_Recv at solver.c:212 from 0, tag 7, on MPI_COMM_WORLD" */
    char *stack;        /* such as "main > solve > MPI_Recv" */
    const char *caller; /* "" if it is unknown */
    const tarc_thread *example;
    double least_seconds, most_seconds; /* NaN for threads without events */
} group;

typedef ARRAY(group) group_list;

/* In the order of their lowest ranks. */
group_list group_threads(const tarc_reader *reader, const tarc_diagnosis *diagnosis);
void groups_free(group_list *groups);

/* From a time until the thread's reference time, or NaN for TARC_NO_TIME. */
double seconds_since(const tarc_reader *reader, const tarc_thread *thread, uint64_t time);

/* "collective 3 (barrier) on MPI_COMM_WORLD", counted from 1, for the caller to free. */
char *collective_text(const tarc_reader *reader, const tarc_waits_for_fields *wait, tarc_id call);

/* In seconds: how late the events of a rank on another host may be seen. */
double longest_delay(const tarc_reader *reader);

#endif
