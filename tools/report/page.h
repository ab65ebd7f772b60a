/* The report's file. Functions that fail have said why. */
#ifndef TOOLS_REPORT_PAGE_H
#define TOOLS_REPORT_PAGE_H

#include "common/json_output.h"

/* Whether a page may go there: nothing is in the way, or an earlier report and `force` is set. */
bool page_may_be_written(const char *path, bool force);

/* Frees `contents`. The path "-" is standard output. A failure leaves things as they were. */
bool page_write(const char *path, bool force, json_object *contents);

#endif
