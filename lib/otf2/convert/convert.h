/* Conversion from and to OTF2, as lib/merge sees it. An OTF2 archive is named by its stem: its
 * files are STEM.otf2, STEM.def, and STEM/ with those of each location. */
#ifndef TARC_OTF2_CONVERT_CONVERT_H
#define TARC_OTF2_CONVERT_CONVERT_H

#include "rewrite/conversion.h"

#define OTF2_ANCHOR_ENDING ".otf2"

/* `input` is an anchor file, the directory that holds it, or the stem. */
tarc_status otf2_find_stem(const char *input, file_path *stem);

typedef struct otf2_glance {
    tarc_key identity; /* the same for copies of an archive */
    uint64_t event_bytes;
} otf2_glance;

tarc_status otf2_take_glance(const char *stem, otf2_glance *glance);
tarc_status otf2_has_date(const char *stem, bool *dated);

/* Creates the tarc archive `path`, and adds the bytes of the event files to the run's progress.
 * `name`, unless NULL, tells its reports from those of others. After a failure the caller must
 * delete what is at `path`. */
tarc_status import_otf2(conversion *run, const char *stem, const char *name, const char *path,
                        tarc_effort effort);

/* Whether an archive may be written to `stem`: none of its files exists, or with `force` they are
 * an OTF2 archive and nothing else. */
tarc_status check_otf2_output(const char *stem, bool force);

/* Puts the tarc archive `path` at `stem`, which messages call `name`, and sets the run's result. */
tarc_status export_otf2(conversion *run, const char *path, const char *stem, const char *name);

#endif
