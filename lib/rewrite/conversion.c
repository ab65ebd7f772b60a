#include "rewrite/conversion.h"

#include "rewrite/workers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MESSAGE_BYTES = 2 * PATH_MAX };

tarc_status conversion_begin(conversion *run, const tarc_merge_options *options, size_t size)
{
    *run = (conversion){.spare_threads = usable_threads() - 1,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .result = {.lossless = true, .complete = true}};
    if (!options)
        return TARC_OK;
    for (size_t i = sizeof run->options; i < size; i++)
        if (((const char *)options)[i] != 0)
            return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "an option needs a newer libtarc-merge");
    memcpy(&run->options, options, size < sizeof run->options ? size : sizeof run->options);
    if (run->options.align > TARC_ALIGN_NONE || run->options.effort > TARC_EFFORT_HIGHEST)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no such alignment or effort");
    if (run->options.has_to && run->options.to < run->options.from)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the time range ends before it begins");
    return TARC_OK;
}

tarc_status conversion_end(const conversion *run, tarc_status status, tarc_merge_result *result,
                           size_t size)
{
    if (result)
        memset(result, 0, size);
    if (result && status == TARC_OK)
        memcpy(result, &run->result, size < sizeof run->result ? size : sizeof run->result);
    return status;
}

void begin_activity(conversion *run, const char *activity, uint64_t total)
{
    run->activity = activity;
    run->done = 0;
    run->total = total;
}

tarc_status report_progress(conversion *run, uint64_t more)
{
    const tarc_merge_options *options = &run->options;
    pthread_mutex_lock(&run->lock);
    run->done += more;
    if (run->done > run->total) /* a running job has written more since it was counted */
        run->total = run->done;
    if (options->progress && !run->stopping &&
        !options->progress(options->context, run->activity, run->done, run->total))
        run->stopping = true;
    pthread_mutex_unlock(&run->lock);
    return run->stopping ? tarc_set_error(TARC_ERROR_IO, ECANCELED, "nothing was written")
                         : TARC_OK;
}

void report_problem(conversion *run, const tarc_problem *problem)
{
    pthread_mutex_lock(&run->lock);
    run->result.complete &= problem->kind == TARC_PROBLEM_NOTE;
    run->result.lossless &=
        problem->kind == TARC_PROBLEM_NOTE || problem->kind == TARC_PROBLEM_UNFINISHED;
    if (run->options.report)
        run->options.report(run->options.context, problem);
    pthread_mutex_unlock(&run->lock);
}

void report(conversion *run, tarc_problem_kind kind, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    report_problem(run,
                   &(tarc_problem){kind, message, TARC_NO_LOCATION, 0, TARC_NO_TIME, TARC_NO_TIME});
}

void report_count(conversion *run, tarc_problem_kind kind, const char *what, uint64_t count)
{
    if (count > 0)
        report(run, kind, "%s: %" PRIu64, what, count);
}

void report_problems_of(conversion *run, tarc_reader *reader, const char *name)
{
    const tarc_problem *met;
    for (size_t i = 0; (met = tarc_reader_problem(reader, i)); i++) {
        char message[MESSAGE_BYTES];
        tarc_problem named = *met;
        (void)snprintf(message, sizeof message, "%s%s%s", name ? name : "", name ? ": " : "",
                       met->message);
        named.message = message;
        report_problem(run, &named);
    }
}

/* Without the errno's text, which tarc_set_error() appends again. */
failure save_failure(tarc_status status)
{
    failure saved = {.status = status, .error_number = tarc_error_errno()};
    const char *message = tarc_error_message();
    const char *cause = saved.error_number ? strrchr(message, ':') : NULL;
    (void)snprintf(saved.message, sizeof saved.message, "%.*s",
                   (int)(cause ? (size_t)(cause - message) : strlen(message)), message);
    return saved;
}

tarc_status restore_failure(const failure *saved)
{
    if (saved->status == TARC_OK)
        return TARC_OK;
    return tarc_set_error((tarc_status)saved->status, saved->error_number, "%s", saved->message);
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

tarc_status tidy_path(char path[PATH_MAX], const char *typed)
{
    if (!typed || *typed == '\0')
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "a path is empty");
    size_t length = strnlen(typed, PATH_MAX);
    while (length > 1 && typed[length - 1] == '/')
        length--;
    return format_path(path, "%.*s", (int)length, typed);
}

bool has_ending(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}
