/* What a merge or recovery noted about the archives that it was made from. */
#ifndef TOOLS_ORIGIN_H
#define TOOLS_ORIGIN_H

#include <tarc/reader.h>

/* Describes an input that was unfinished or damaged. NULL if there was none. */
const char *archive_salvaged_from(const tarc_reader *reader);

/* Whether a process had not closed its input. All of the copy is closed, so that no longer says
 * which threads had ended. */
bool archive_is_of_unfinished_job(const tarc_reader *reader);

#endif
