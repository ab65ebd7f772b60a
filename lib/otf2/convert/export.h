/* From tarc to OTF2. */
#ifndef TARC_OTF2_CONVERT_EXPORT_H
#define TARC_OTF2_CONVERT_EXPORT_H

#include "rewrite/conversion.h"

/* Both create the archive `stem`, which messages call `name`, and set the run's result. After a
 * failure the caller must delete what they wrote. */

/* Ids, times and definitions as the caller of caller_ids gave them. If OTF2 cannot hold them so,
 * it stops with TARC_OK and says why in *obstacle, which is otherwise NULL. */
tarc_status export_as_written(conversion *run, tarc_reader *reader, const char *stem,
                              const char *name, const char **obstacle);

/* Unified ids and corrected times, mended wherever OTF2's readers would object. */
tarc_status export_unified(conversion *run, tarc_reader *reader, const char *stem,
                           const char *name);

#endif
