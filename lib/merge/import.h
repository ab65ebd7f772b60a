/* From OTF2 to tarc. */
#ifndef TARC_MERGE_IMPORT_H
#define TARC_MERGE_IMPORT_H

#include "merge/conversion.h"

/* The properties that hold texts of an OTF2 anchor. OTF2's own names have "::". The creator is one
 * only where it came after the archive was opened. */
#define CREATOR_PROPERTY "creator"
#define MACHINE_NAME_PROPERTY "machine_name"
#define DESCRIPTION_PROPERTY "description"

/* Creates the archive `path` from the OTF2 archive at `stem`, which otf2_find_stem() gives, and
 * adds the bytes of its event files to the run's progress. `name`, unless NULL, tells its reports
 * from those of others. After a failure the caller must delete what is at `path`. */
tarc_status import_otf2(conversion *run, const char *stem, const char *name, const char *path,
                        tarc_effort effort);

tarc_status otf2_has_date(const char *stem, bool *dated);

#endif
