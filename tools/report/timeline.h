/* The report's timeline. It takes a second pass over the events, since only the profile can tell
 * which regions deserve a colour, and how much room each row needs. */
#ifndef TOOLS_REPORT_TIMELINE_H
#define TOOLS_REPORT_TIMELINE_H

#include "common/json_output.h"
#include "stats/output.h"

/* Adds "timeline", in the room that the rest of the contents leaves, and tells the rows of their
 * tables where a click leads. False if events cannot be read, and tarc_error_message() says why. */
bool put_timeline(json_object *contents, const statistics *all);

#endif
