#include "support/run_notes.h"

#include "support/stale.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/launcher.h>
#include <unistd.h>

bool run_is_listening(void)
{
    return getenv(RUN_DIRECTORY_VARIABLE) != NULL;
}

/* A text is the target of a symbolic link. That appears whole, in one call, and no limit on the
 * size of files or on descriptors keeps it out. */
static void leave(const char *name, const char *text)
{
    const char *directory = getenv(RUN_DIRECTORY_VARIABLE);
    char path[PATH_MAX];
    if (!directory || (size_t)snprintf(path, sizeof path, "%s/%s", directory, name) >= sizeof path)
        return;
    int saved_errno = errno;
    directory_refresh(directory);
    int made = UNTIL_FRESH(path, text ? symlink(text, path)
                                      : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!text && made >= 0)
        close(made);
    errno = saved_errno;
}

void run_note(const char *name, const char *format, ...)
{
    char text[1000]; /* XFS has room for 1,023 bytes */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    leave(name, text);
}

bool is_launcher(const char *program)
{
    return fnmatch("@(mpirun|mpiexec|orterun|prterun|srun|aprun|jsrun)?(.*)", basename(program),
                   FNM_EXTMATCH) == 0;
}

/* tarc_launcher_rank() takes Slurm's only task for a shell. */
static bool is_first_rank(void)
{
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    return tarc_launcher_rank() == 0 || (tasks && strcmp(tasks, "1") == 0);
}

void run_note_arrival(void)
{
    if (!run_is_listening())
        return;
    int saved_errno = errno;
    if (is_launcher(program_invocation_short_name))
        leave(NOTE_LAUNCHED, NULL);
    else if (is_first_rank())
        leave(NOTE_REACHED, NULL);
    errno = saved_errno;
}
