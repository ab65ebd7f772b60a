#include "watch.h"

#include "common/input.h"
#include "common/memory.h"
#include "common/messages.h"
#include "common/progress.h"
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
    const char *path;
    double patience, last_progress, deadline;
    tarc_analysis *analysis; /* of the look at hand */
    key_map settled;         /* by location_key(): the number of events at the last progress */
    bool reported;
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

typedef enum verdict { STALLED, PROGRESS, STALLED_AS_FAR_AS_READ } verdict;

static bool has_time(void *context, const char *activity, uint64_t done, uint64_t total)
{
    (void)activity, (void)done, (void)total;
    const watch *watch = context;
    return steady_seconds() <= watch->deadline && rest(watch, 0);
}

/* Reads at most `sample` new events of each location, in `seconds` for all. */
static verdict judge(watch *watch, tarc_reader *reader, uint64_t sample, double seconds)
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
        bool progressed;
        watch->deadline = steady_seconds() + seconds / (double)count;
        if (tarc_has_progressed(watch->analysis, i, fresh < sample ? fresh : sample, &progressed))
            overall = STALLED_AS_FAR_AS_READ;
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

static void settle(watch *watch, const tarc_reader *reader)
{
    key_map_free(&watch->settled);
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        map_insert(&watch->settled, location_key(location))->number = location->recorded_events;
    watch->last_progress = steady_seconds() - age_of_news(reader);
    watch->reported = false;
}

static void report(watch *watch, tarc_reader *reader, double seconds, verdict verdict)
{
    say("no rank has made progress for %s%s; the job runs on", human_seconds(seconds).text,
        verdict == STALLED ? "" : ", as far as there was time to read its polls");
    if (!reader)
        return say("nothing is traced yet: %s", tarc_error_message());
    if (tarc_reader_summary(reader)->processes == 0)
        return say("no process has opened the archive yet");
    tarc_diagnosis *diagnosis;
    watch->deadline = INFINITY;
    if (tarc_diagnose(watch->analysis, &diagnosis) != TARC_OK)
        return say("%s", tarc_error_message());
    print_diagnosis(reader, diagnosis, stderr);
    tarc_diagnosis_free(diagnosis);
}

static void look(watch *watch, tarc_reader *reader, double now)
{
    double delay = reader ? longest_delay(reader) : 0;
    bool due = !watch->reported && now - watch->last_progress >= watch->patience + delay;
    verdict verdict = STALLED;
    if (reader) {
        const tarc_summary *summary = tarc_reader_summary(reader);
        uint64_t sample = LEAST_SAMPLE + SAMPLE_OF_ALL / (summary->locations + 1);
        /* Between two launches of a script, all that there is has finished. */
        verdict = summary->complete && summary->processes > 0
                      ? PROGRESS
                      : judge(watch, reader, sample, INFINITY);
        if (due && verdict != PROGRESS)
            verdict = judge(watch, reader, UINT64_MAX, watch->patience * SHARE_FOR_READING);
    }
    if (verdict == PROGRESS) {
        settle(watch, reader);
    } else if (due && rest(watch, 0)) {
        report(watch, reader, now - watch->last_progress, verdict);
        watch->reported = true;
    }
}

static void *keep_watch(void *context)
{
    watch *watch = context;
    double usual = fmax(watch->patience / LOOKS_IN_PATIENCE, SHORTEST_PAUSE), cost = 0;
    while (rest(watch, fmax(usual, fmin(cost / SHARE_OF_A_CORE, watch->patience)))) {
        double start = steady_seconds();
        tarc_reader *reader = NULL;
        watch->analysis = NULL;
        if (tarc_reader_open(watch->path, &reader) == TARC_OK)
            tarc_analysis_open(reader, &(tarc_analysis_options){has_time, watch}, &watch->analysis);
        look(watch, watch->analysis ? reader : NULL, start);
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

watch *watch_start(const char *path, uint64_t patience_nanoseconds)
{
    watch *result = allocate(1, sizeof *result);
    *result = (watch){.path = path,
                      .patience = (double)patience_nanoseconds / 1e9,
                      .last_progress = steady_seconds(),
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
