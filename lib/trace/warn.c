#include "source.h"
#include "support/run_notes.h"

#include <errno.h>
#include <inttypes.h>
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
    int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (holder < 0 || bind(holder, (struct sockaddr *)&name, sizeof name) == 0)
        return true;
    bool taken = errno == EADDRINUSE;
    close(holder);
    return !taken;
}

/* One write, past stdio, so that the line is whole and the program's buffers are left alone. */
void warn_of(bool once, const char *format, ...)
{
    if (once && !first_on_this_host(format))
        return;
    char line[2048] = "tarc: warning: ";
    size_t start = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + start, sizeof line - start - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    for (size_t index = start; index < length; index++)
        if ((unsigned char)line[index] < ' ' || line[index] == 0x7f)
            line[index] = '?';
    if (strncmp(line + start, UNTRACED, strlen(UNTRACED)) == 0)
        run_note(NOTE_FAILED, "%s", line + start + strlen(UNTRACED));
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
}
