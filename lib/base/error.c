#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local failure latest;

const char *tarc_version(void)
{
    return PACKAGE_VERSION;
}

const char *tarc_status_name(tarc_status status)
{
    static const char *const names[] = {
        [TARC_OK] = "success",
        [TARC_ERROR_ARGUMENT] = "invalid argument",
        [TARC_ERROR_MEMORY] = "out of memory",
        [TARC_ERROR_IO] = "input or output failed",
        [TARC_ERROR_NO_SPACE] = "no space",
        [TARC_ERROR_EXISTS] = "already exists",
        [TARC_ERROR_NOT_FOUND] = "not found",
        [TARC_ERROR_NOT_ARCHIVE] = "not a tarc archive",
        [TARC_ERROR_VERSION] = "newer format version",
        [TARC_ERROR_DAMAGED] = "damaged",
        [TARC_ERROR_LIMIT] = "past a limit",
        [TARC_ERROR_COLLECTIVE] = "communication between ranks failed",
        [TARC_ERROR_TIMEOUT] = "timed out",
        [TARC_ERROR_FORKED] = "handle of the parent process",
    };
    return (unsigned)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

const char *tarc_error_message(void)
{
    return latest.message;
}

int tarc_error_errno(void)
{
    return latest.error_number;
}

int64_t tarc_error_rank(void)
{
    return latest.status == TARC_OK ? -1 : latest.rank;
}

tarc_status tarc_set_error(tarc_status status, int error_number, const char *format, ...)
{
    int saved_errno = errno;
    failure next = {.status = status, .error_number = error_number, .rank = -1};
    char cause[128] = "";
    if (error_number != 0) {
        char text[sizeof cause - 2];
        snprintf(cause, sizeof cause, ": %s", strerror_r(error_number, text, sizeof text));
    }
    /* A very long path is cut, rather than the cause behind it. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message - strlen(cause), format, arguments);
    va_end(arguments);
    memcpy(next.message + strlen(next.message), cause, strlen(cause) + 1);
    latest = next;
    errno = saved_errno;
    return status;
}

void failure_keep(failure *first, tarc_status status)
{
    if (status == TARC_OK || first->status != TARC_OK)
        return;
    *first = latest;
    first->status = status;
}

void failure_add(failure *kept, const char *format, ...)
{
    size_t used = strlen(kept->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(kept->message + used, sizeof kept->message - used, format, arguments);
    va_end(arguments);
}

tarc_status failure_raise(const failure *kept)
{
    if (kept->status != TARC_OK)
        latest = *kept;
    return (tarc_status)kept->status;
}
