#include "messages.h"

#include "progress.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_message(const char *label, const char *format, va_list arguments)
{
    char *message = format_text_list(format, arguments);
    char *safe = terminal_text(message);
    progress_end();
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, label, safe);
    free(safe);
    free(message);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message("", format, arguments);
    va_end(arguments);
}

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message("warning: ", format, arguments);
    va_end(arguments);
}

int failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message("", format, arguments);
    va_end(arguments);
    return EXIT_FAILED;
}

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message("", format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "Try '%s --help' for more information.\n", program_invocation_short_name);
    exit(EXIT_USAGE);
}

static void check_output(void)
{
    /* An earlier write may have failed and left nothing to flush; its errno is gone by now. */
    bool flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout))
        return;
    say("cannot write to standard output%s%s", flushed ? "" : ": ", flushed ? "" : strerror(errno));
    _exit(EXIT_FAILED);
}

void fail_at_exit_if_output_is_lost(void)
{
    (void)atexit(check_output);
}
