/* Reading rank, size and job from the environment that a launcher leaves. */
#ifndef TARC_COLL_LAUNCHER_H
#define TARC_COLL_LAUNCHER_H

#include <tarc/launcher.h>

/* tarc_launcher_describe() for a caller that has `stated_size` ranks, or 0. A launch of fewer is
 * only a piece of its job, and so does not name it. */
void launcher_describe(tarc_launch *launch, uint32_t stated_size);

/* Adds to *key what tells one launch by Hydra from another. False if Hydra's proxy is not among the
 * process's ancestors. */
bool hydra_identity(tarc_key *key);

#endif
