/* What the processes of a job, on whatever host, tell the `tarc run` that started them, so that it
 * can say why nothing was traced. Notes lie in the run's directory, which doc/format.md describes.
 * Without a `tarc run` these functions do nothing. None reports a failure, or changes errno. */
#ifndef TARC_SUPPORT_RUN_NOTES_H
#define TARC_SUPPORT_RUN_NOTES_H

#include <stdbool.h>

#define RUN_DIRECTORY_VARIABLE "TARC_RUN_DIRECTORY"

/* The directory in it where each `tarc run` locks a file for as long as it lives. */
#define RUN_SEATS "seats"

/* Notes with a text, the most telling first. */
#define NOTE_FAILED "failed"       /* a process tried to trace, and could not */
#define NOTE_BYPASSED "bypassed"   /* one did its work out of the tracer's sight */
#define NOTE_UNSTARTED "unstarted" /* one could have been traced, but never began */

/* Notes without. */
#define NOTE_LAUNCHED "launched" /* a launcher ran */
#define NOTE_REACHED "reached"   /* its first rank had tarc preloaded */

bool run_is_listening(void);

/* The first note of a name stays. */
void run_note(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a preloaded library's constructor: leaves one of the last two notes, if it applies. */
void run_note_arrival(void);

/* Whether a program, named with or without its directory, starts ranks. */
bool is_launcher(const char *program);

#endif
