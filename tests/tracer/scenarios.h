/* Plain MPI programs that know nothing of tarc. Each checks its own results. */
#ifndef TRACED_SCENARIOS_H
#define TRACED_SCENARIOS_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define WORLD MPI_COMM_WORLD

extern int rank, size;
extern char **arguments; /* the program, the scenario, and the scenario's own */

void check(int holds, const char *condition, const char *file, int line);
long number_argument(int index);

void messages(void), huge_message(void), collectives(void), communicators(void), churn(void);
void windows(void), files(void), spawn(void), spawned(void), failed_spawn(void);
void callbacks(void), unwaited_sends(void), one_at_a_time(void), threads_with_many(void);
void roots_between_groups(void);

#endif
