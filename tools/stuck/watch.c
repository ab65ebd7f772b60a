#include "watch.h"

#include "activity.h"
#include "common/messages.h"
#include "common/progress.h"
#include "common/units.h"
#include "diagnosis.h"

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
    double patience, last_progress;
    key_map settled; /* by location_key(): the number of events at the last progress */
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
    return (tarc_key){location->id, rank_of(location)};
}

typedef enum verdict { STALLED, PROGRESS, STALLED_AS_FAR_AS_READ } verdict;

static verdict judge_tail(const watch *watch, tarc_reader *reader,
                          const tarc_location_info *location, uint64_t events, double deadline)
{
    activity activity = {0};
    uint64_t known = location->events - events;
    uint64_t before = known < WARM_UP_EVENTS ? known : WARM_UP_EVENTS;
    tarc_cursor *cursor = activity_begin(&activity, reader, location, before + events);
    verdict verdict = cursor ? STALLED : STALLED_AS_FAR_AS_READ;
    const tarc_event *event;
    for (uint64_t seen = 0; verdict == STALLED && (event = tarc_cursor_next(cursor)); seen++) {
        if (activity_feed(&activity, event) && seen >= before)
            verdict = PROGRESS;
        else if ((seen + 1) % PROGRESS_STEP == 0 &&
                 (steady_seconds() > deadline || !rest(watch, 0)))
            verdict = STALLED_AS_FAR_AS_READ;
    }
    tarc_cursor_close(cursor);
    activity_free(&activity);
    return verdict;
}

/* Reads at most `sample` new events of each location, in `seconds` for all. */
static verdict judge(const watch *watch, tarc_reader *reader, uint64_t sample, double seconds)
{
    uint64_t count = tarc_reader_summary(reader)->locations;
    verdict overall = count == watch->settled.count ? STALLED : PROGRESS;
    for (size_t i = 0; i < count && overall != PROGRESS; i++) {
        const tarc_location_info *location = tarc_reader_location(reader, i);
        const map_entry *settled = key_map_find(&watch->settled, location_key(location));
        if (!settled)
            return PROGRESS;
        if (location->events <= settled->number)
            continue;
        uint64_t fresh = location->events - settled->number;
        verdict verdict = judge_tail(watch, reader, location, fresh < sample ? fresh : sample,
                                     steady_seconds() + seconds / (double)count);
        overall = verdict == STALLED ? overall : verdict;
    }
    return overall;
}

static void settle(watch *watch, const tarc_reader *reader)
{
    key_map_free(&watch->settled);
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(reader, i)); i++)
        map_insert(&watch->settled, location_key(location))->number = location->events;
    watch->last_progress = steady_seconds();
    watch->reported = false;
}

static void report(tarc_reader *reader, double seconds, verdict verdict)
{
    say("no rank has made progress for %s%s; the job runs on", human_seconds(seconds).text,
        verdict == STALLED ? "" : ", as far as there was time to read its polls");
    if (!reader)
        return say("nothing is traced yet: %s", tarc_error_message());
    if (tarc_reader_summary(reader)->processes == 0)
        return say("no process has opened the archive yet");
    diagnosis *diagnosis = diagnose(reader);
    if (!diagnosis)
        return say("%s", tarc_error_message());
    print_diagnosis(diagnosis, stderr);
    diagnosis_free(diagnosis);
}

static void look(watch *watch, tarc_reader *reader, double now)
{
    bool due = !watch->reported && now - watch->last_progress >= watch->patience;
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
        report(reader, now - watch->last_progress, verdict);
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
        (void)tarc_reader_open(watch->path, &reader);
        look(watch, reader, start);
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
