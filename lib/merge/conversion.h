/* One run of a conversion: its options, its result so far, and how it talks to its caller. */
#ifndef TARC_MERGE_CONVERSION_H
#define TARC_MERGE_CONVERSION_H

#include "base/error.h"

#include <limits.h>
#include <tarc/convert.h>

typedef struct conversion {
    tarc_convert_options options;
    tarc_convert_result result;
} conversion;

/* How many events pass between two calls of report_progress(). */
enum { EVENTS_PER_PROGRESS = 1 << 14 };

/* Fails if the caller cancels. */
tarc_status report_progress(const conversion *run, uint64_t done, uint64_t total);

/* Anything but a note makes the result incomplete. */
void report(conversion *run, tarc_problem_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reports "WHAT: COUNT", unless the count is 0. */
void report_count(conversion *run, tarc_problem_kind kind, const char *what, uint64_t count);

/* "cannot ACTION PATH", with the status that fits the errno. */
tarc_status system_failure(int error_number, const char *action, const char *path);

/* Fails if the path would be too long. */
tarc_status format_path(char path[PATH_MAX], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* In any letter case. */
bool has_ending(const char *path, const char *ending);

#endif
