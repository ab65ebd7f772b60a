/* What a process can tell about the launcher that started it (mpirun, srun and the like), without
 * asking MPI. These are hints: a child inherits them. */
#ifndef TARC_LAUNCHER_H
#define TARC_LAUNCHER_H

#include <tarc/schema.h>

TARC_BEGIN_C

#define TARC_LAUNCH_NAME_BYTES 33

typedef struct tarc_launch /* Frozen */ {
    const char *launcher; /* the innermost, such as "Open MPI"; or NULL */
    uint32_t rank, size;  /* TARC_NO_RANK and 0 where the launcher does not say */
    const char *rank_variable, *size_variable; /* where those come from, or NULL */
    char job[TARC_LAUNCH_NAME_BYTES];          /* of the launch, else of the batch job, else "" */
    bool job_is_unique;                        /* the next launch will have another */
    char reasons[2048];                        /* for people: a line for each conclusion */
} tarc_launch;

TARC_API void tarc_launcher_describe(tarc_launch *launch);

/* Its rank among the processes that were started together, or TARC_NO_RANK. */
TARC_API uint32_t tarc_launcher_rank(void);

/* Writes a name that those processes have in common, and that other launches do not, as far as the
 * launcher tells them apart. Without a launcher it is this process's own. */
TARC_API void tarc_launch_name(char name[TARC_LAUNCH_NAME_BYTES]);

TARC_END_C

#endif
