#include "job.h"

#include "lane.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

ledger *ledger_map(const char *path)
{
    int descriptor = path ? open(path, O_RDWR | O_CREAT, 0666) : -1;
    REQUIRE(!path || ftruncate(descriptor, sizeof(ledger)) == 0);
    ledger *book = mmap(NULL, sizeof(ledger), PROT_READ | PROT_WRITE,
                        MAP_SHARED | (path ? 0 : MAP_ANONYMOUS), descriptor, 0);
    REQUIRE(book != MAP_FAILED && (!path || close(descriptor) == 0));
    return book;
}

typedef struct {
    const job_plan *plan;
    tarc_archive *archive;
    tarc_writer *writer;
    uint64_t lane, next;
    tarc_id region;
} lane_writer;

static void write_events(lane_writer *work, uint64_t count)
{
    ledger *book = work->plan->book;
    for (uint64_t end = work->next + count; work->next < end; work->next++) {
        errno = EDOM;
        if (work->next % EVENTS_PER_NAME == 0) {
            char name[NAME_BYTES];
            region_name(name, work->lane, work->next);
            if ((work->region = tarc_region(work->archive, name)) == TARC_NO_ID)
                book->names_were_refused = true;
        }
        lane_event made;
        lane_event_make(&made, work->lane, work->next, work->region);
        tarc_status status = work->next % ROUND_EVENTS == 0
                                 ? tarc_enter_at(work->writer, made.event.time, work->region)
                                 : tarc_write(work->writer, &made.event);
        if (status == TARC_OK)
            atomic_store_explicit(&book->lanes[work->lane].accepted, work->next + 1,
                                  memory_order_release);
        else
            book->lanes[work->lane].refused++;
        REQUIRE(errno == EDOM && (status != TARC_OK || book->lanes[work->lane].refused == 0));
        if (work->plan->on_event)
            work->plan->on_event(work->next);
    }
}

static tarc_writer *open_writer(tarc_archive *archive)
{
    return tarc_writer_open(archive, tarc_location(archive, "lane", TARC_LOCATION_TYPE_CPU_THREAD));
}

/* The first lane is closed early, so that the last one gets buffers that have been used. */
static void write_in_turn(lane_writer *lanes, uint64_t events)
{
    lanes[0].writer = open_writer(lanes->archive);
    lanes[1].writer = tarc_thread_writer(lanes->archive);
    write_events(&lanes[0], events / 2);
    write_events(&lanes[1], events / 2);
    tarc_writer_flush(lanes[1].writer);
    write_events(&lanes[0], events - events / 2);
    tarc_writer_close(lanes[0].writer);
    lanes[2].writer = open_writer(lanes->archive);
    write_events(&lanes[2], events);
    write_events(&lanes[1], events - events / 2);
}

/* Threads end at different times. */
static void *write_on_thread(void *context)
{
    lane_writer *work = context;
    work->writer = tarc_thread_writer(work->archive);
    write_events(work, work->plan->events / (1 + work->lane % 3));
    return NULL;
}

static void write_lanes(const job_plan *plan, tarc_archive *archive)
{
    lane_writer lanes[LANES_PER_RANK];
    pthread_t threads[LANES_PER_RANK];
    REQUIRE(plan->threads <= LANES_PER_RANK && plan->rank < MOST_RANKS);
    for (unsigned i = 0; i < LANES_PER_RANK; i++)
        lanes[i] = (lane_writer){plan, archive, NULL, plan->rank * LANES_PER_RANK + i, 0, 0};
    if (plan->threads == 0)
        write_in_turn(lanes, plan->events);
    for (unsigned i = 0; i < plan->threads; i++)
        REQUIRE(pthread_create(&threads[i], NULL, write_on_thread, &lanes[i]) == 0);
    for (unsigned i = 0; i < plan->threads; i++)
        pthread_join(threads[i], NULL);
}

static void enter_phase(const job_plan *plan, job_phase phase)
{
    plan->book->ranks[plan->rank].phase = phase;
    if (plan->on_phase)
        plan->on_phase(phase);
}

static void note(outcome *result, tarc_status status)
{
    result->status = status;
    if (status != TARC_OK)
        snprintf(result->message, sizeof result->message, "%s", tarc_error_message());
}

void job_run(const job_plan *plan)
{
    tarc_options options = plan->options;
    options.clock = TARC_CLOCK_CALLER;
    tarc_archive *archive;
    enter_phase(plan, OPENING);
    note(&plan->book->ranks[plan->rank].open, tarc_open(plan->path, &options, &archive));
    if (archive) {
        enter_phase(plan, WRITING);
        write_lanes(plan, archive);
        enter_phase(plan, CLOSING);
        note(&plan->book->ranks[plan->rank].close, tarc_close(archive));
    }
    enter_phase(plan, DONE);
}
