/* Where the archive of `tarc run` is. It may be renamed or moved while the command runs, and
 * another may take its name, so it is reached through a descriptor of its directory. */
#ifndef TOOLS_RUN_PLACE_H
#define TOOLS_RUN_PLACE_H

#include "support/path.h"

typedef struct place {
    int directory;
    file_path steady; /* leads there through any move, but only in this process */
} place;

/* False, with errno, if there is no such directory. */
bool place_hold(place *held, const char *path);
void place_release(place *held);

bool place_is_deleted(const place *held);
bool place_is_at(const place *held, const char *path);

/* Its absolute path now, given an earlier one. NULL if this host cannot tell. The caller frees
 * it. */
char *place_find(const place *held, const char *earlier);

/* tarc_error_message(), with `name` for the steady path. The caller frees it. */
char *place_error_message(const place *held, const char *name);

#endif
