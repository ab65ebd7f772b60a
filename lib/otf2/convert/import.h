/* From OTF2 to tarc. */
#ifndef TARC_OTF2_CONVERT_IMPORT_H
#define TARC_OTF2_CONVERT_IMPORT_H

#include "rewrite/conversion.h"

/* Creates the archive `path` from the OTF2 archive at `stem`, which otf2_find_stem() gives, and
 * adds the bytes of its event files to the run's progress. `name`, unless NULL, tells its reports
 * from those of others. After a failure the caller must delete what is at `path`. */
tarc_status import_otf2(conversion *run, const char *stem, const char *name, const char *path,
                        tarc_effort effort);

tarc_status otf2_has_date(const char *stem, bool *dated);

#endif
