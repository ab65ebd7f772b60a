/* The archive that a verb reads, and what every verb says about its state. */
#ifndef TOOLS_INPUT_H
#define TOOLS_INPUT_H

#include "json_output.h"

#include <tarc/reader.h>

/* NULL, after a message that says why, if the path cannot be read as an archive. */
tarc_reader *open_archive(const char *path);

/* Warns of the problems met, closes the reader and returns the verb's exit status: `status`, or
 * EXIT_INCOMPLETE in place of EXIT_FINE if the archive is unfinished or damaged. */
int close_archive(tarc_reader *reader, int status);

/* Whether nothing is unfinished, dropped or damaged in what has been read so far. */
bool archive_is_whole(tarc_reader *reader);

/* "unfinished", "dropped", "damaged" or "note". */
const char *problem_kind_name(tarc_problem_kind kind);

/* Adds the array "problems" to a verb's JSON. */
void json_put_problems(json_object *object, tarc_reader *reader);

/* Closes a cursor that has given NULL. Returns EXIT_FINE, or EXIT_FAILED after a message. */
int finish_cursor(tarc_cursor *cursor);

#endif
