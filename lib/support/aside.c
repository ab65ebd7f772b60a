#include "support/aside.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel's table is as long as the highest number, and fork() copies it. */
enum { HIGHEST_LIMIT = 1024 };

static bool has_flags(int descriptor, int flags)
{
    int found = fcntl(descriptor, F_GETFL);
    return found >= 0 && ((found ^ flags) & (O_ACCMODE | O_NONBLOCK | O_PATH)) == 0;
}

int descriptor_move_aside(int descriptor, int flags, unsigned turn)
{
    struct rlimit limit = {HIGHEST_LIMIT, HIGHEST_LIMIT};
    getrlimit(RLIMIT_NOFILE, &limit);
    int end = limit.rlim_cur < HIGHEST_LIMIT ? (int)limit.rlim_cur : HIGHEST_LIMIT;
    int first = end > 2 * STANDARD_STREAMS ? end / 2 : STANDARD_STREAMS;
    if (descriptor >= first)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, first + turn % (unsigned)(end / 4 + 1));
    if (moved < 0 && descriptor < STANDARD_STREAMS)
        moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    if (has_flags(descriptor, flags)) {
        if (moved >= 0)
            close(descriptor);
        return moved >= 0 ? moved : descriptor;
    }
    if (moved >= 0)
        close(moved);
    errno = EBADF;
    return -1;
}

unsigned standard_streams_plug(void)
{
    struct pollfd streams[STANDARD_STREAMS] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
    unsigned plugged = 0;
    poll(streams, STANDARD_STREAMS, 0);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
        int plug = streams[i].revents & POLLNVAL ? open("/", O_PATH | O_CLOEXEC) : -1;
        if (plug >= STANDARD_STREAMS)
            close(plug);
        else if (plug >= 0)
            plugged |= 1u << plug;
    }
    return plugged;
}

void standard_streams_unplug(unsigned plugged)
{
    int saved_errno = errno;
    for (int i = 0; i < STANDARD_STREAMS; i++)
        if (plugged >> i & 1 && has_flags(i, O_PATH))
            close(i);
    errno = saved_errno;
}
