/* The archive of `tarc run`, before and after the command.
 *
 * Under a launcher there is one `tarc run` for each rank. They get the job's name from the
 * launcher, one of them creates the archive, and the last to end finishes it. */
#ifndef TOOLS_RUN_OUTPUT_H
#define TOOLS_RUN_OUTPUT_H

#include "place.h"
#include "reason.h"
#include "seat.h"

typedef struct run_output {
    const char *path;
    char *absolute_path; /* where it was at the start */
    place archive;
    char job[72];
    bool is_creator;
    seat own;
} run_output;

/* Names the job, and makes an empty archive for it unless `path` is NULL. False after a message. */
bool output_prepare(run_output *output, const char *path, bool force);

/* After the command: indexes the archive, wherever it is now, and prints one line about it. If it
 * is empty, removes it and says why. */
void output_finish(run_output *output, const run_outcome *outcome);

/* If the command never started. */
void output_abandon(run_output *output);

#endif
