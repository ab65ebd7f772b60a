#include "rewrite/conversion.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 2 * PATH_MAX, DESCRIPTORS_OF_CALLER = 12, DESCRIPTORS_PER_THREAD = 4 };

/* One for each core, as far as the limit on descriptors allows. */
static int usable_threads(void)
{
    cpu_set_t cores;
    struct rlimit limit;
    long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                                 : sysconf(_SC_NPROCESSORS_ONLN);
    count = count < MOST_THREADS ? count : MOST_THREADS;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        limit.rlim_cur < (rlim_t)(DESCRIPTORS_OF_CALLER + count * DESCRIPTORS_PER_THREAD))
        count = ((long)limit.rlim_cur - DESCRIPTORS_OF_CALLER) / DESCRIPTORS_PER_THREAD;
    return count > 1 ? (int)count : 1;
}

tarc_status conversion_begin(conversion *run, const tarc_merge_options *options, size_t size)
{
    *run = (conversion){.spare_threads = usable_threads() - 1,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .result = {.lossless = true, .complete = true}};
    if (take_options(&run->options, sizeof run->options, options, size) != TARC_OK)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "an option needs a newer libtarc-merge");
    if (run->options.align > TARC_ALIGN_NONE || run->options.effort > TARC_EFFORT_HIGHEST)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no such alignment or effort");
    if (run->options.has_to && run->options.to < run->options.from)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the time range ends before it begins");
    return TARC_OK;
}

tarc_status conversion_end(const conversion *run, tarc_status status, tarc_merge_result *result,
                           size_t size)
{
    give_result(result, size, &run->result, status == TARC_OK ? sizeof run->result : 0);
    /* To callers, a path that is too long is a wrong argument. */
    bool long_path = status == TARC_ERROR_LIMIT && tarc_error_errno() == ENAMETOOLONG;
    return long_path ? TARC_ERROR_ARGUMENT : status;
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
        if (met->kind == TARC_PROBLEM_NOTE && run->has_told_notes)
            continue;
        char message[MESSAGE_BYTES];
        tarc_problem named = *met;
        (void)snprintf(message, sizeof message, "%s%s%s", name ? name : "", name ? ": " : "",
                       met->message);
        named.message = message;
        report_problem(run, &named);
    }
}

/* Without the errno's text, which tarc_set_error() appends again. */
tarc_status tidy_path(file_path *path, const char *typed)
{
    if (!typed || *typed == '\0')
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "a path is empty");
    size_t length = strnlen(typed, PATH_MAX);
    while (length > 1 && typed[length - 1] == '/')
        length--;
    return path_format(path, "%.*s", (int)length, typed);
}

bool has_ending(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}
