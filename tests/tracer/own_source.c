/* A source of events that is linked with the tracer's core and with no other source. */
#include "trace/source.h"

#include <pthread.h>
#include <tarc/app.h>

enum { WORKERS = 3, VISITS = 1000 };

static atomic_bool is_spinning, is_closed;

static void visit(const void *code)
{
    const subject region = {NULL, code, TARC_PARADIGM_COMPILER, TARC_REGION_ROLE_FUNCTION};
    region_enter(&region);
    region_leave(&region);
}

static void *work(void *unused)
{
    for (int turn = 0; turn < VISITS; turn++)
        visit((const void *)work);
    return unused;
}

static void *outlive_the_archive(void *unused)
{
    tarc_app_enter("never left");
    for (; !is_closed; is_spinning = true) {
        visit((const void *)outlive_the_archive);
        sleep_microseconds(10);
    }
    return unused;
}

static void run_workers(void)
{
    pthread_t workers[WORKERS];
    for (int index = 0; index < WORKERS; index++)
        pthread_create(&workers[index], NULL, work, NULL);
    for (int index = 0; index < WORKERS; index++)
        pthread_join(workers[index], NULL);
}

__attribute__((constructor(102))) static void announce(void)
{
    session.expects_ranks = true;
    session.closes_together = true;
}

int main(void)
{
    tarc_app_enter("before the archive");
    tarc_archive *archive;
    tarc_options options = session_options();
    if (!session_claim() || tarc_open(session_output(), &options, &archive) != TARC_OK) {
        warn_here("%s", tarc_error_message());
        return 1;
    }
    recording_begin(archive);
    tarc_app_leave("before the archive");

    visit((const void *)run_workers);
    visit((const char *)run_workers + 1);
    recording_pause(true);
    visit((const void *)main);
    recording_pause(false);
    run_workers();

    pthread_t late;
    pthread_create(&late, NULL, outlive_the_archive, NULL);
    while (!is_spinning)
        sleep_microseconds(100);
    recording_end();
    tarc_status status = tarc_close(archive);
    is_closed = true;
    pthread_join(late, NULL);
    return status != TARC_OK;
}
