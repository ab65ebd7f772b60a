/* A process that joins the archive on its own at its first event, and closes it when it exits. */
#include "alone.h"
#include "modules.h"
#include "threads.h"

#include <errno.h>
#include <signal.h>
#include <tarc/launcher.h>
#include <unistd.h>

#define PATIENCE_AT_EXIT (5 * NANOSECONDS_PER_SECOND)

/* Libraries' constructors may record before the one below has decided. */
static atomic_bool holds_events = true;

static void open_alone(const char *output)
{
    tarc_options options = session_options();
    options.auxiliary = true;
    options.creator = "tarc " PACKAGE_VERSION " tracer";
    tarc_archive *archive = NULL;
    if (output && tarc_open(output, &options, &archive) != TARC_OK)
        warn_once("running untraced: %s", tarc_error_message());
    else if (tarc_about(archive)->warning)
        warn_once("%s", tarc_about(archive)->warning);
    recording_begin(archive);
}

session_state session_begin_alone(void)
{
    if (session_claim())
        SHELTERED_VOID(open_alone, session_output());
    return session.state;
}

bool hold_or_begin(thread *self, held_kind kind, site *place, double value)
{
    if (holds_events && held_add(self, kind, place, value))
        return true;
    session_begin_alone();
    return false;
}

/* A handler's own signal is blocked while it runs. */
static bool seems_in_handler(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&blocked, number) == 1 && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            return true;
    return false;
}

/* Indexing names code, for which libdw uses the program's allocator. */
static void close_alone(tarc_archive *archive, bool may_index)
{
    if (!recording_end_within(PATIENCE_AT_EXIT))
        warn_here("the trace has its events but is not closed: at exit a thread stayed inside the "
                  "tracer, as when a signal handler does not return");
    else if (tarc_close(archive) != TARC_OK)
        warn_here("the trace is incomplete: %s", tarc_error_message());
    else if (may_index && !setting("TARC_JOB") && tarc_launcher_rank() == TARC_NO_RANK)
        (void)tarc_reindex(session_output()); /* no `tarc run` will, and no other rank */
}

static void finish(int status, void *unused)
{
    (void)status, (void)unused;
    thread *self = &this_thread;
    if (self->writing && !thread_abandon_hook(self)) /* a signal handler has interrupted a hook */
        return;
    self->inside = true;
    if (session_is(SESSION_EARLY) && held_any())
        session_begin_alone();
    if (session_is(SESSION_TRACING) && !session.closes_together)
        SHELTERED_VOID(close_alone, session.archive, !seems_in_handler());
}

/* What a library gives to on_exit() this early runs after all destructors. */
__attribute__((constructor)) static void prepare(void)
{
    if (!session_output())
        return;
    int error_number = errno;
    (void)on_exit(finish, NULL);
    if (session_is(SESSION_EARLY) &&
        (is_imported("__cyg_profile_func_enter") || is_imported("tarc_app_"))) {
        this_thread.inside = true;
        SHELTERED_VOID(tarc_private_stand_by, session_output());
        this_thread.inside = false;
    }
    /* One that `tarc run` has started without a launcher has no other ranks to open with. */
    holds_events =
        session.expects_ranks && (tarc_launcher_rank() != TARC_NO_RANK || !setting("TARC_JOB"));
    if (!holds_events && held_any()) {
        this_thread.inside = true;
        session_begin_alone();
        this_thread.inside = false;
    }
    errno = error_number;
}
