/* The files of an OTF2 archive: STEM.otf2, STEM.def, and STEM/ with the files of each location. */
#ifndef TARC_OTF2_CONVERT_FILES_H
#define TARC_OTF2_CONVERT_FILES_H

#include "rewrite/staging.h"

#define OTF2_ANCHOR_ENDING ".otf2"

/* `input` is an anchor file, the directory that holds it, or the stem. */
tarc_status otf2_find_stem(const char *input, char stem[PATH_MAX]);

/* Calls `visit` for each STEM/LOCATION.evt. */
tarc_status otf2_list_event_files(const char *stem,
                                  tarc_status (*visit)(void *context, uint64_t location),
                                  void *context);

typedef struct otf2_glance {
    tarc_key identity; /* the same for copies of an archive */
    uint64_t event_bytes;
} otf2_glance;

tarc_status otf2_take_glance(const char *stem, otf2_glance *glance);

/* Whether an archive may be written to `stem`: none of its files exists, or with `force` they are
 * an OTF2 archive and nothing else. */
tarc_status check_otf2_output(const char *stem, bool force);

/* Moves the archive `built` to `stem`, the anchor last. */
tarc_status publish_otf2(staging *stage, const char *built, const char *stem, bool force);

#endif
