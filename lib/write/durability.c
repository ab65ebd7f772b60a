#include "write/durability.h"

#include "base/host.h"
#include "store/roster.h"
#include "write/checkpointer.h"
#include "write/daemon.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(GUARD_RELEASED == FUTEX_OWNER_DIED, "the kernel releases the guard");

struct syncer {
    checkpointer rounds;
    daemon_thread daemon;
    lease_share lease;
    bool publishes;
    uint64_t interval, chance, domain;
    stage_buffer *journal;
    void (*prepare)(void *), *context;
    sem_t guarded;
    failure fault;
};

/* Ranks start together, and must not keep writing together. */
static uint64_t next_round(syncer *work, uint64_t now)
{
    work->chance = tarc_key_derive((tarc_key){work->chance, 0}, "", 0).low;
    uint64_t due, early = work->publishes ? work->chance % (work->interval / 2 + 1) : 0;
    return __builtin_add_overflow(now, work->interval - early, &due) ? UINT64_MAX : due;
}

static void run_rounds(syncer *work)
{
    uint64_t round = next_round(work, clock_monotonic(NULL));
    for (daemon_waking waking = DAEMON_DUE; waking == DAEMON_DUE;) {
        uint64_t renewal = lease_renew(&work->lease);
        waking = daemon_sleep(&work->daemon, renewal < round ? renewal : round);
        uint64_t began = clock_monotonic(NULL);
        if (waking == DAEMON_STOPPED || (waking == DAEMON_DUE && began < round))
            continue;
        work->prepare(work->context);
        failure_keep(&work->fault, checkpointer_run(&work->rounds));
        /* From a round's beginning, unless that would leave the file system no rest. */
        uint64_t ended = clock_monotonic(NULL);
        round = next_round(work, ended - began < work->interval / 4 ? began : ended);
    }
}

/* The guard is a robust futex of this thread's: the kernel releases it if the process is killed,
 * and nobody does if the host dies. The C library's own list is put back afterwards. */
static void run_guarded(void *context)
{
    syncer *work = context;
    pthread_setname_np(pthread_self(), "tarc sync");
    stage_guard *guard = &work->journal->guard;
    struct robust_list_head list, *usual;
    struct robust_list entry = {&list.list};
    list = (struct robust_list_head){{&entry}, (long)((intptr_t)guard - (intptr_t)&entry), NULL};
    size_t size;
    bool guards = work->publishes && syscall(SYS_get_robust_list, 0, &usual, &size) == 0 &&
                  syscall(SYS_set_robust_list, &list, sizeof list) == 0;
    if (guards) {
        guard->host = (uint32_t)work->domain;
        __atomic_store_n(&guard->holder, (uint32_t)syscall(SYS_gettid), __ATOMIC_RELEASE);
    }
    sem_post(&work->guarded);
    run_rounds(work);
    if (guards) {
        __atomic_store_n(&guard->holder, GUARD_RELEASED, __ATOMIC_RELEASE);
        syscall(SYS_set_robust_list, usual, size);
    }
}

/* The variable has been checked, so if it gave no interval it said "never". */
static bool is_turned_off(const tarc_options *options)
{
    const char *setting = options->ignore_environment ? NULL : getenv("TARC_SYNC");
    return stage_is_in_memory(options->stage) || (options->sync_ns == 0 && setting && *setting);
}

/* A round may have to copy all that is staged, and must stay under 1% of what the process can
 * compute meanwhile. */
static void limit_budget(stage *buffers)
{
    enum { BUDGET_FOR_A_CPU = 8 << 20 };
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0)
        return;
    uint64_t most = (uint64_t)CPU_COUNT(&usable) * BUDGET_FOR_A_CPU;
    buffers->budget = most < buffers->budget ? most : buffers->budget;
}

bool syncer_is_needed(const store *archive, const tarc_options *options)
{
    return options->sync_ns > 0 || (!is_turned_off(options) && store_is_on_network(archive));
}

tarc_status syncer_make(stage *buffers, const tarc_options *options, part_statement *statement,
                        syncer **made)
{
    const part_place *part = buffers->file.part;
    bool publishes =
        !is_turned_off(options) && (buffers->warning || store_is_on_network(part->archive));
    *made = NULL;
    if (!publishes && options->sync_ns == 0)
        return TARC_OK;
    syncer *work = *made = malloc(sizeof *work);
    if (!work)
        return fail_memory();
    *work =
        (syncer){.rounds = {buffers, part, options->sync_ns > 0, .lock = PTHREAD_MUTEX_INITIALIZER},
                 .daemon = {.run = run_guarded, .context = work},
                 .publishes = publishes,
                 .interval = options->sync_ns,
                 .chance = part->id.high,
                 .domain = statement->domain};
    if (!publishes)
        return TARC_OK;
    if (work->interval == 0 || work->interval > PUBLISHING_INTERVAL)
        work->interval = PUBLISHING_INTERVAL;
    if (options->memory_bytes == 0)
        limit_budget(buffers);
    lease_join(&work->lease, part, statement);
    return TARC_OK;
}

/* Nobody asked for publishing, so tracing goes on if it fails. */
tarc_status syncer_start(syncer *work, stage_buffer *journal, void (*prepare)(void *),
                         void *context)
{
    if (!work)
        return TARC_OK;
    work->journal = journal;
    work->prepare = prepare;
    work->context = context;
    if (work->rounds.durable) {
        TRY(store_sync_way_to(work->rounds.part));
        TRY(checkpointer_run(&work->rounds));
    }
    sem_init(&work->guarded, 0, 0);
    tarc_status status = daemon_start(&work->daemon);
    if (status == TARC_OK)
        TEMP_FAILURE_RETRY(UNCANCELLED(sem_wait(&work->guarded)));
    return work->rounds.durable ? status : TARC_OK;
}

tarc_status syncer_note_end(syncer *work, uint32_t stream)
{
    return work && !work->rounds.durable ? checkpointer_note_end(&work->rounds, stream) : TARC_OK;
}

tarc_status syncer_stop(syncer *work, bool keep_checkpoint)
{
    if (!work)
        return TARC_OK;
    daemon_stop(&work->daemon);
    lease_leave(&work->lease);
    bool durable = work->rounds.durable;
    if (!durable && !keep_checkpoint)
        checkpointer_retire(&work->rounds);
    tarc_status status = durable ? failure_raise(&work->fault) : TARC_OK;
    checkpointer_free(&work->rounds);
    free(work);
    return status;
}
