#include "session.h"
#include "entries.h"
#include "shared/warn.h"
#include "threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DEFAULT_DEADLINE (30 * UINT64_C(1000000000))

session_data session;

static const char *setting(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static bool is_one_of(const char *text, const char *const *choices)
{
    for (; *choices; choices++)
        if (strcasecmp(text, *choices) == 0)
            return true;
    return false;
}

static bool read_independent(void)
{
    const char *text = setting("TARC_INDEPENDENT");
    if (!text || is_one_of(text, (const char *[]){"0", "no", "false", "off", NULL}))
        return false;
    if (!is_one_of(text, (const char *[]){"1", "yes", "true", "on", NULL}))
        warn_once("TARC_INDEPENDENT is '%s', not 0 or 1; taking it as 1", text);
    return true;
}

static tarc_clock read_clock(void)
{
    const char *text = setting("TARC_CLOCK");
    if (text && strcasecmp(text, "monotonic") == 0)
        return TARC_CLOCK_MONOTONIC;
    if (text && strcasecmp(text, "cycles") != 0)
        warn_once("TARC_CLOCK is '%s', not cycles or monotonic; using cycles", text);
    return TARC_CLOCK_CYCLES;
}

static uint64_t read_deadline(void)
{
    const char *text = setting("TARC_DEADLINE");
    uint64_t deadline;
    if (text && tarc_parse_duration(text, &deadline) == TARC_OK)
        return deadline;
    if (text)
        warn_once("TARC_DEADLINE is ignored: %s", tarc_error_message());
    return DEFAULT_DEADLINE;
}

/* A forked child is not the rank, and must not wait for the others if it calls MPI_Finalize. */
static void leave_to_parent(void)
{
    session.state = SESSION_OVER;
    threads_forget();
}

static void inherit_settings_from_spawner(void)
{
    for (size_t index = 0; environ && environ[index]; index++) {
        if (strncmp(environ[index], SPAWN_PREFIX, strlen(SPAWN_PREFIX)) != 0)
            continue;
        const char *entry = environ[index] + strlen(SPAWN_PREFIX);
        size_t length = strcspn(entry, "=");
        char *name = strndup(entry, length);
        if (name && entry[length])
            setenv(name, entry + length + 1, 0);
        free(name);
    }
}

/* A program that is linked with the tracer and runs without it pays next to nothing. */
__attribute__((constructor)) static void decide_whether_to_trace(void)
{
    inherit_settings_from_spawner();
    if (!setting("TARC_OUTPUT"))
        session.state = SESSION_OVER;
}

void session_begin(void (*at_finalize)(void))
{
    const char *output = setting("TARC_OUTPUT");
    session.hooks = output ? load_hooks() : NULL;
    if (session.hooks) {
        tracer_settings settings = {output, read_independent(), read_clock(), read_deadline(),
                                    at_finalize};
        session.archive = session.hooks->open(&settings);
    }
    if (!session.archive) {
        session.state = SESSION_OVER;
        return;
    }
    pthread_atfork(NULL, NULL, leave_to_parent);
    set_up_mpi_sites();
    /* Before any other thread can: the first writer is the one that messages are addressed to. */
    if (this_thread.listed || thread_enlist(&this_thread))
        thread_open_writer(&this_thread);
    session.state = SESSION_TRACING;
}

void session_end(void)
{
    session.state = SESSION_OVER;
    threads_stop();
    session.hooks->close();
    session.archive = NULL;
}

void session_abandon(void)
{
    session.state = SESSION_OVER;
    threads_stop();
    warn_once("the trace has its events but is not closed: a delete callback of MPI_COMM_SELF "
              "failed in MPI_Finalize");
}
