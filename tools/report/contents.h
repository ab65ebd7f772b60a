/* All that a report shows, as the JSON that its script reads. */
#ifndef TOOLS_REPORT_CONTENTS_H
#define TOOLS_REPORT_CONTENTS_H

#include "common/filter.h"
#include "common/json_output.h"

/* NULL if events cannot be read, and tarc_error_message() says why. */
json_object *report_contents(tarc_reader *reader, const char *path, const filter *filter);

#endif
