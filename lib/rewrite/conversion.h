/* One run of a merge or conversion: its options, its result so far, and how it talks to its caller.
 * Any of its threads may report. */
#ifndef TARC_REWRITE_CONVERSION_H
#define TARC_REWRITE_CONVERSION_H

#include "support/path.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tarc/merge.h>

typedef struct conversion {
    tarc_merge_options options;
    atomic_int spare_threads;
    atomic_bool stopping; /* something has failed, so that other threads need not finish */

    pthread_mutex_t lock; /* over the callbacks and the rest */
    tarc_merge_result result;
    const char *activity;
    uint64_t done, total;
    bool settles_tails;  /* a tail is cut, so that counting from its first event pairs it rightly */
    bool has_told_notes; /* what is read now is a copy, which repeats the input's */
} conversion;

/* These two copy between a run and its caller's structs, which may be older or newer. */
tarc_status conversion_begin(conversion *run, const tarc_merge_options *options, size_t size);
tarc_status conversion_end(const conversion *run, tarc_status status, tarc_merge_result *result,
                           size_t size);

enum { MOST_THREADS = 256 };

/* How many events pass between two calls of report_progress(). */
enum { EVENTS_PER_PROGRESS = 1 << 14 };

void begin_activity(conversion *run, const char *activity, uint64_t total);

/* Adds to what is done. Fails if the caller cancels, or another thread has failed. */
tarc_status report_progress(conversion *run, uint64_t more);

/* Anything but a note makes the result incomplete. */
void report_problem(conversion *run, const tarc_problem *problem);
void report(conversion *run, tarc_problem_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reports "WHAT: COUNT", unless the count is 0. */
void report_count(conversion *run, tarc_problem_kind kind, const char *what, uint64_t count);

/* All that a reader has met. `name`, unless NULL, goes in front of each message. */
void report_problems_of(conversion *run, tarc_reader *reader, const char *name);

/* A path as it was typed, without its final slashes. Fails if it is empty. */
tarc_status tidy_path(file_path *path, const char *typed);

/* Some writers of OTF2 put 0 for "unknown". */
static inline bool is_date(uint64_t date)
{
    return date != TARC_NO_TIME && date != 0;
}

/* In any letter case. */
bool has_ending(const char *path, const char *ending);

#endif
