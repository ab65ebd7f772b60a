#include "watch.h"

#include "common/input.h"
#include "common/memory.h"
#include "common/messages.h"
#include "common/progress.h"
#include "common/text.h"
#include "common/units.h"
#include "groups.h"
#include "output.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A polling rank writes millions of events a second, so a regular look takes only a sample of the
 * new ones. Before a report, the rest are read too, for up to a share of the patience. */
enum { SAMPLE_OF_ALL = 1 << 18, LEAST_SAMPLE = 256, LOOKS_IN_PATIENCE = 8 };
static const double SHARE_FOR_READING = 0.25, SHARE_OF_A_CORE = 0.05, SHORTEST_PAUSE = 0.02;

struct watch {
    const char *path, *name;
    double patience, last_progress, last_good_look, deadline;
    tarc_analysis *analysis;  /* of the look at hand */
    key_map settled;          /* by location_key(): the number of events at the last progress */
    uint64_t dropped_traffic; /* at the last progress */
    bool reported, warned;
    pthread_t thread;
    int stop; /* becomes readable */
};

/* False when it is time to stop. */
static bool rest(const watch *watch, double seconds)
{
    struct pollfd stop = {.fd = watch->stop, .events = POLLIN};
    return TEMP_FAILURE_RETRY(poll(&stop, 1, (int)fmin(seconds * 1000, INT_MAX))) == 0;
}

/* Ids shift when a location appears, but that is progress, after which all counts are new. */
static tarc_key location_key(const tarc_location_info *location)
{
    return (tarc_key){location->id, TARC_WORLD_RANK(location->world, location->rank)};
}

typedef enum verdict {
    STALLED,
    STALLED_AS_FAR_AS_READ,
    STALLED_AS_FAR_AS_KEPT,
    PROGRESS,
    UNREADABLE
} verdict;

/* The messages and collectives that the openings of bounded tails stand for. */
static tarc_status count_dropped_traffic(tarc_reader *reader, uint64_t *count)
{
    *count = 0;
    if (!tarc_reader_summary(reader)->beginning_dropped)
        return TARC_OK;
    tarc_status status = TARC_OK;
    const tarc_location_info *location;
    for (size_t i = 0; status == TARC_OK && (location = tarc_reader_location(reader, i)); i++) {
        tarc_cursor *cursor;
        if ((status = tarc_cursor_open(reader, &location->id, 1, 0, &cursor)) != TARC_OK)
            break;
        const tarc_event *event = tarc_cursor_next(cursor);
        uint64_t restated = event && event->kind == TARC_EVENT_TAIL_BEGINS
                                ? tarc_as_tail_begins(event).restated_events
                                : 0;
        for (; restated > 0 && (event = tarc_cursor_next(cursor)); restated--) {
            if (event->kind == TARC_EVENT_EARLIER_MESSAGES)
                *count += tarc_as_earlier_messages(event).count;
            if (event->kind == TARC_EVENT_EARLIER_COLLECTIVES)
                *count += tarc_as_earlier_collectives(event).counted +
                          tarc_as_earlier_collectives(event).next_ordinal;
        }
        status = tarc_cursor_status(cursor);
        tarc_cursor_close(cursor);
    }
    return status;
}

static bool has_time(void *context, const char *activity, uint64_t done, uint64_t total)
{
    (void)activity, (void)done, (void)total;
    const watch *watch = context;
    return steady_seconds() <= watch->deadline && rest(watch, 0);
}

/* Reads at most `sample` new events of each location, in `seconds` for all. */
static verdict judge(watch *watch, tarc_reader *reader, uint64_t dropped_traffic, uint64_t sample,
                     double seconds)
{
    uint64_t count = tarc_reader_summary(reader)->locations;
    verdict overall = count == watch->settled.count ? STALLED : PROGRESS;
    for (size_t i = 0; i < count && overall != PROGRESS; i++) {
        const tarc_location_info *location = tarc_reader_location(reader, i);
        const map_entry *settled = key_map_find(&watch->settled, location_key(location));
        if (!settled)
            return PROGRESS;
        if (location->recorded_events <= settled->number)
            continue;
        uint64_t fresh = location->recorded_events - settled->number;
        if (fresh > location->events) {
            if (dropped_traffic != watch->dropped_traffic)
                return PROGRESS;
            overall = STALLED_AS_FAR_AS_KEPT;
        }
        bool progressed;
        watch->deadline = steady_seconds() + seconds / (double)count;
        if (tarc_has_progressed(watch->analysis, i, fresh < sample ? fresh : sample, &progressed)) {
            if (tarc_error_errno() != ECANCELED)
                return UNREADABLE;
            overall = overall == STALLED ? STALLED_AS_FAR_AS_READ : overall;
        }
        if (progressed)
            return PROGRESS;
    }
    return overall;
}

/* In seconds: how long ago the newest event was, as far as publishing may have delayed it. */
static double age_of_news(const tarc_reader *reader)
{
    double age = longest_delay(reader);
    const tarc_summary *summary = tarc_reader_summary(reader);
    const tarc_process_info *process;
    for (size_t i = 0; (process = tarc_reader_process(reader, i)); i++) {
        if (process->liveness != TARC_PROCESS_ALIVE)
            continue;
        if (process->now == TARC_NO_TIME || process->now < summary->last_time)
            return 0;
        age = fmin(age, ticks_to_seconds(summary, process->now - summary->last_time));
    }
    return age;
}

static void settle(watch *watch, const tarc_reader *reader, uint64_t dropped_traffic)
{
    watch->dropped_traffic = dropped_traffic;
    key_map_free(&watch->settled);
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        map_insert(&watch->settled, location_key(location))->number = location->recorded_events;
    watch->last_progress = steady_seconds() - age_of_news(reader);
    watch->reported = false;
}

static void announce(watch *watch, double now, verdict verdict)
{
    static const char *const caveats[] = {
        [STALLED] = "",
        [STALLED_AS_FAR_AS_READ] = ", as far as there was time to read its polls",
        [STALLED_AS_FAR_AS_KEPT] = ", as far as the events that were kept show"};
    say("no rank has made progress for %s%s; the job runs on",
        human_seconds(now - watch->last_progress).text, caveats[verdict]);
    watch->reported = true;
}

static bool report(watch *watch, tarc_reader *reader, double now, verdict verdict)
{
    if (tarc_reader_summary(reader)->processes == 0) {
        announce(watch, now, verdict);
        say("no process has opened the archive yet");
        return true;
    }
    tarc_diagnosis *diagnosis;
    watch->deadline = INFINITY;
    if (tarc_diagnose(watch->analysis, &diagnosis) != TARC_OK)
        return false;
    announce(watch, now, verdict);
    print_diagnosis(reader, diagnosis, stderr);
    tarc_diagnosis_free(diagnosis);
    return true;
}

static bool is_due(const watch *watch, double now, double delay)
{
    return !watch->reported && now - watch->last_progress >= watch->patience + delay;
}

/* False if a read failed. */
static bool look(watch *watch, tarc_reader *reader, double now)
{
    uint64_t traffic;
    if (count_dropped_traffic(reader, &traffic) != TARC_OK)
        return false;
    bool due = is_due(watch, now, longest_delay(reader));
    const tarc_summary *summary = tarc_reader_summary(reader);
    uint64_t sample = LEAST_SAMPLE + SAMPLE_OF_ALL / (summary->locations + 1);
    /* Between two launches of a script, all that there is has finished. */
    verdict verdict = summary->complete && summary->processes > 0
                          ? PROGRESS
                          : judge(watch, reader, traffic, sample, INFINITY);
    if (due && verdict != PROGRESS)
        verdict = judge(watch, reader, traffic, UINT64_MAX, watch->patience * SHARE_FOR_READING);
    if (verdict == UNREADABLE)
        return false;
    if (verdict == PROGRESS)
        settle(watch, reader, traffic);
    else if (due && rest(watch, 0))
        return report(watch, reader, now, verdict);
    return true;
}

/* A look that fails says nothing about the job, and the next may work. */
static void bear_failure(watch *watch, tarc_status opened, double now)
{
    if (!rest(watch, 0))
        return;
    char *cause = substituted(tarc_error_message(), watch->path, watch->name);
    if (opened == TARC_ERROR_NOT_FOUND && watch->settled.count == 0) {
        if (is_due(watch, now, 0)) {
            announce(watch, now, STALLED);
            say("nothing is traced yet: %s", cause);
        }
    } else if (!watch->warned && now - watch->last_good_look >= watch->patience) {
        warning("cannot look for a hang, and will keep trying: %s", cause);
        watch->warned = true;
    }
    free(cause);
}

static void *keep_watch(void *context)
{
    watch *watch = context;
    double usual = fmax(watch->patience / LOOKS_IN_PATIENCE, SHORTEST_PAUSE), cost = 0;
    while (rest(watch, fmax(usual, fmin(cost / SHARE_OF_A_CORE, watch->patience)))) {
        double start = steady_seconds();
        tarc_reader *reader = NULL;
        watch->analysis = NULL;
        tarc_status opened = tarc_reader_open(watch->path, &reader);
        if (opened == TARC_OK)
            tarc_analysis_open(reader,
                               &(tarc_analysis_options){.progress = has_time, .context = watch},
                               &watch->analysis);
        if (watch->analysis && look(watch, reader, start)) {
            watch->last_good_look = steady_seconds();
            watch->warned = false;
        } else {
            bear_failure(watch, opened, start);
        }
        tarc_analysis_close(watch->analysis);
        tarc_reader_close(reader);
        cost = steady_seconds() - start;
    }
    return NULL;
}

static void watch_free(watch *watch)
{
    if (watch->stop >= 0)
        close(watch->stop);
    key_map_free(&watch->settled);
    free(watch);
}

watch *watch_start(const char *path, const char *name, uint64_t patience_nanoseconds)
{
    watch *result = allocate(1, sizeof *result);
    *result = (watch){.path = path,
                      .name = name,
                      .patience = (double)patience_nanoseconds / 1e9,
                      .last_progress = steady_seconds(),
                      .last_good_look = steady_seconds(),
                      .stop = eventfd(0, EFD_CLOEXEC)};
    int error =
        result->stop < 0 ? errno : pthread_create(&result->thread, NULL, keep_watch, result);
    if (error == 0)
        return result;
    warning("cannot watch for a hang: %s", strerror(error));
    watch_free(result);
    return NULL;
}

void watch_stop(watch *watch)
{
    if (!watch)
        return;
    eventfd_write(watch->stop, 1);
    pthread_join(watch->thread, NULL);
    watch_free(watch);
}
