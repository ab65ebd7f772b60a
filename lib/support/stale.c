#include "support/stale.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_PAUSE_MS = 250, PATIENCE_MS = 5000 };

/* Opening a directory always reaches the server. The client then drops what it knew of the names in
 * it, or, if the directory is gone, looks up the path afresh. */
static bool touch(const char *directory)
{
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* From the top down, or only as much as it takes to reach the last two. */
static void refresh_way(char *path, bool whole_way)
{
    char *slash = strrchr(path, '/');
    if (slash && slash > path) {
        *slash = '\0';
        if (whole_way || (!touch(path) && errno == ENOENT))
            refresh_way(path, whole_way);
        *slash = '/';
    } else if (!slash) {
        touch(".");
    }
    touch(path);
}

/* A thread that was cancelled in here could leave its caller's locks held. */
static void pause_and_refresh(unsigned milliseconds, const char *path, bool whole_way)
{
    int saved_errno = errno, cancel_state;
    char copy[PATH_MAX];
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (milliseconds > 0)
        usleep(milliseconds * 1000);
    (void)snprintf(copy, sizeof copy, "%s", path);
    refresh_way(copy, whole_way);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void directory_refresh(const char *directory)
{
    pause_and_refresh(0, directory, false);
}

bool look_again(const char *path, unsigned *waited)
{
    if (*waited >= PATIENCE_MS)
        return false;
    unsigned pause = *waited < LONGEST_PAUSE_MS ? *waited : LONGEST_PAUSE_MS;
    *waited += pause > 0 ? pause : 1;
    pause_and_refresh(pause, path, true);
    return true;
}
