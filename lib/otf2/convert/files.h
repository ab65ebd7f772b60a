/* Finding, checking and replacing the files of an OTF2 archive, which needs no libotf2. */
#ifndef TARC_OTF2_CONVERT_FILES_H
#define TARC_OTF2_CONVERT_FILES_H

#include "otf2/convert/convert.h"
#include "rewrite/staging.h"

typedef struct otf2_file {
    const char *path, *name;
    uint64_t location;  /* the number that its name starts with */
    const char *ending; /* what follows that number, or "" if there is none */
} otf2_file;

/* A directory that is not there counts as empty. */
tarc_status for_each_file(const char *directory,
                          tarc_status (*visit)(void *context, const otf2_file *file),
                          void *context);

/* Moves the archive `built` to `stem`, the anchor last. */
tarc_status publish_otf2(staging *stage, const char *built, const char *stem, bool force);

#endif
