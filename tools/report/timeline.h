/* The report's timeline. It takes a second pass over the events, since only the profile can tell
 * which regions deserve a colour. */
#ifndef TOOLS_REPORT_TIMELINE_H
#define TOOLS_REPORT_TIMELINE_H

#include "common/json_output.h"
#include "stats/output.h"

/* Only the `named_regions` costliest regions are told apart. NULL if events cannot be read, and
 * tarc_error_message() says why. */
json_object *timeline_json(const statistics *statistics, size_t named_regions);

#endif
