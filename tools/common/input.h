/* The archive that a verb reads, and what every verb says about its state. */
#ifndef TOOLS_INPUT_H
#define TOOLS_INPUT_H

#include "json_output.h"

#include <tarc/analysis.h>

/* NULL, after a message that says why, if the path cannot be read as an archive. */
tarc_reader *open_archive(const char *path);
tarc_reader *open_archive_with(const char *path, const tarc_reader_options *options);

/* One that shows its progress. The caller closes it. Unless the filter is NULL, its tables are
 * about what that keeps, and it ends in usage_error() if that is nothing. */
tarc_analysis *open_analysis(tarc_reader *reader, const tarc_filter *filter);

/* After a library's work: wipes the progress. EXIT_FINE, or EXIT_FAILED after a message. */
int outcome_of(tarc_status status);

/* Warns of the problems met, closes the reader and returns the verb's exit status: `status`, or
 * EXIT_INCOMPLETE in place of EXIT_FINE if the archive is unfinished or damaged. */
int close_archive(tarc_reader *reader, int status);

/* The same without the warnings, for a verb whose output has told of the problems. */
int close_archive_quietly(tarc_reader *reader, int status);

/* The size of all of an archive's files. */
uint64_t archive_bytes(const tarc_reader *reader, const char *path);

bool archive_has(tarc_reader *reader, tarc_problem_kind kind);

/* Whether nothing is unfinished, dropped or damaged in what has been read so far. */
/* Words on a location whose times cannot be right, for the caller to free; or NULL. */
char *odd_clock_text(const tarc_analysis *analysis, const tarc_reader *reader);
void warn_of_clocks(const tarc_analysis *analysis, const tarc_reader *reader);

bool archive_is_whole(tarc_reader *reader);

/* "unfinished", "dropped", "damaged" or "note". */
const char *problem_kind_name(tarc_problem_kind kind);

/* Seconds since the first event; null for TARC_NO_TIME. */
json_object *json_time(const tarc_summary *summary, uint64_t time);

/* Adds "location", "world" and "rank". */
void json_put_location(json_object *object, const tarc_location_info *location);

/* Adds the array "problems" to a verb's JSON. */
void json_put_problems(json_object *object, tarc_reader *reader);

#endif
