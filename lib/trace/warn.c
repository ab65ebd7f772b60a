#include "source.h"
#include "support/aside.h"
#include "support/run_notes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <tarc/launcher.h>
#include <unistd.h>

#define UNTRACED "running untraced: "

/* The first to bind an abstract socket name holds it until it exits, and leaves no file behind.
 * Nothing listens on it. */
static bool first_on_this_host(const char *topic)
{
    char launch[TARC_LAUNCH_NAME_BYTES];
    tarc_launch_name(launch);
    tarc_key key = tarc_key_derive((tarc_key){0}, topic, strlen(topic));
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    (void)snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "tarc-%s-%" PRIx64, launch,
                   key.low);
    int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (holder >= 0)
        holder = descriptor_move_aside(holder, O_RDWR | O_NONBLOCK, 0);
    if (holder < 0 || bind(holder, (struct sockaddr *)&name, sizeof name) == 0)
        return true;
    bool taken = errno == EADDRINUSE;
    close(holder);
    return !taken;
}

/* Without one, the first file that the program opens gets its number. */
static bool lacks_standard_error;

__attribute__((constructor(101))) static void look_for_standard_error(void)
{
    int error_number = errno;
    lacks_standard_error = fcntl(STDERR_FILENO, F_GETFD) < 0;
    errno = error_number;
}

/* A pipe that nobody reads would end the program. In the shelter its signal is still pending. */
static void write_line(const char *line, size_t length)
{
    sigset_t pending, broken_pipe;
    sigpending(&pending);
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    if (TEMP_FAILURE_RETRY(write(STDERR_FILENO, line, length)) < 0 && errno == EPIPE &&
        !sigismember(&pending, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
}

/* One write, past stdio, so that the line is whole and the program's buffers are left alone. */
static void say(bool once, const char *format, va_list *arguments)
{
    if (once && !first_on_this_host(format))
        return;
    char line[2048] = "tarc: warning: ";
    size_t start = strlen(line);
    (void)vsnprintf(line + start, sizeof line - start - 1, format, *arguments);
    size_t length = strlen(line);
    for (size_t index = start; index < length; index++)
        if ((unsigned char)line[index] < ' ' || line[index] == 0x7f)
            line[index] = '?';
    if (strncmp(line + start, UNTRACED, strlen(UNTRACED)) == 0)
        run_note(NOTE_FAILED, "%s", line + start + strlen(UNTRACED));
    line[length++] = '\n';
    if (!lacks_standard_error)
        write_line(line, length);
}

void warn_of(bool once, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SHELTERED_VOID(say, once, format, &arguments);
    va_end(arguments);
}
