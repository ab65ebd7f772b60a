/* An MPI program's own regions and counters, in the archive that the MPI tracer writes. Link with
 * libtarc-pmpi (pkg-config tarc-pmpi). doc/mpi.md is the guide.
 *
 * Any thread may call these at any time. They do nothing while the program is not being traced,
 * cannot fail, and leave errno alone. Names are copied. */
#ifndef TARC_APP_H
#define TARC_APP_H

#include <tarc/status.h>

TARC_BEGIN_C

TARC_API void tarc_app_enter(const char *region);

/* Also leaves the regions that are still open inside it. Ignored if the thread is not in it. */
TARC_API void tarc_app_leave(const char *region);

/* A sample of a counter. The unit may be NULL. */
TARC_API void tarc_app_count(const char *counter, const char *unit, double value);

TARC_END_C

#endif
