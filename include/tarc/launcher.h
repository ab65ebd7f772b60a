/* What a process can tell about the launcher that started it (mpirun, srun and the like), without
 * asking MPI. These are hints: a child inherits them. */
#ifndef TARC_LAUNCHER_H
#define TARC_LAUNCHER_H

#include <tarc/schema.h>

TARC_BEGIN_C

/* Its rank among the processes that were started together, or TARC_NO_RANK. */
TARC_API uint32_t tarc_launcher_rank(void);

/* Writes a name that those processes have in common, and that other launches do not, as far as the
 * launcher tells them apart. Without a launcher it is this process's own. */
#define TARC_LAUNCH_NAME_BYTES 33
TARC_API void tarc_launch_name(char name[TARC_LAUNCH_NAME_BYTES]);

TARC_END_C

#endif
