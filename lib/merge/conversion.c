#include "merge/conversion.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

tarc_status report_progress(const conversion *run, uint64_t done, uint64_t total)
{
    const tarc_convert_options *options = &run->options;
    if (!options->progress || options->progress(options->context, done, total))
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_IO, ECANCELED, "nothing was written");
}

void report(conversion *run, tarc_problem_kind kind, const char *format, ...)
{
    if (kind != TARC_PROBLEM_NOTE)
        run->result.complete = false;
    if (!run->options.report)
        return;
    char message[PATH_MAX + 512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    run->options.report(run->options.context, kind, message);
}

void report_count(conversion *run, tarc_problem_kind kind, const char *what, uint64_t count)
{
    if (count > 0)
        report(run, kind, "%s: %" PRIu64, what, count);
}

tarc_status system_failure(int error_number, const char *action, const char *path)
{
    tarc_status status = TARC_ERROR_IO;
    if (error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG)
        status = TARC_ERROR_NO_SPACE;
    else if (error_number == ENOENT)
        status = TARC_ERROR_NOT_FOUND;
    else if (error_number == ENOMEM)
        status = TARC_ERROR_MEMORY;
    return tarc_set_error(status, error_number, "cannot %s %s", action, path);
}

tarc_status format_path(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length >= 0 && length < PATH_MAX)
        return TARC_OK;
    return tarc_set_error(TARC_ERROR_ARGUMENT, ENAMETOOLONG, "cannot use %.100s...", path);
}

bool has_ending(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}
