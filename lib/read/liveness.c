/* Whether each process lives, and what its clock says now. */
#include "base/host.h"
#include "base/process.h"
#include "read/reader.h"
#include "store/lease.h"

#include <stdlib.h>
#include <unistd.h>

/* For the wall clock being adjusted while a job runs. */
#define SLACK_NANOSECONDS (5 * NANOSECONDS_PER_SECOND)

typedef struct {
    tarc_liveness host;
    uint64_t monotonic; /* on that host, when the reader's snapshot began */
    lease_terms terms;
} other_host;

typedef struct {
    tarc_reader *reader;
    char name[HOST_NAME_BYTES];
    uint64_t domain, space;
    uint64_t booted;    /* a date */
    uint64_t monotonic; /* when the reader's snapshot began */
    bool knows_date;
    uint64_t date; /* that moment, by the file system's clock */
    ARRAY(other_host) others;
    id_map other_by_lease;
} this_host;

static void look_around(this_host *here)
{
    host_name(here->name);
    here->domain = clock_domain();
    here->space = process_space(here->domain, &(process_facts){0});
    here->booted = clock_boot_date();
    here->monotonic = here->reader->summary.read_at - clock_epoch();
}

/* One that started later merely has the same pid. Format 1 has only the date of the open. */
static bool is_the_writer(const this_host *here, const part_statement *part,
                          const process_facts *facts)
{
    if (part->pid_space != 0)
        return facts->started <= part->started;
    uint64_t since_boot =
        rescale(facts->started, (uint64_t)sysconf(_SC_CLK_TCK), NANOSECONDS_PER_SECOND);
    return here->booted + since_boot <= part->opened + SLACK_NANOSECONDS;
}

static tarc_liveness ask_kernel(const this_host *here, const part_statement *part)
{
    process_facts facts;
    if (!process_exists(part->pid))
        return TARC_PROCESS_GONE;
    if (!process_examine(part->pid, &facts))
        return process_exists(part->pid) ? TARC_PROCESS_ALIVE : TARC_PROCESS_GONE;
    return facts.threads > 0 && is_the_writer(here, part, &facts) ? TARC_PROCESS_ALIVE
                                                                  : TARC_PROCESS_GONE;
}

static void set_now(const part_state *part, uint64_t monotonic, tarc_process_info *process)
{
    if (process->liveness != TARC_PROCESS_ALIVE ||
        part->entry->statement.clock == TARC_CLOCK_CALLER)
        return;
    part_clock clock = part->clock;
    clock.calibration_count = 0;
    process->now = timeline_time(&clock, NULL, monotonic);
}

/* A lease from the future shows only that two clocks disagree. */
static tarc_status read_lease(this_host *here, uint64_t name, other_host *other)
{
    const store *archive = &here->reader->files;
    tarc_status status = store_read_lease(archive, name, &other->terms);
    other->host = status == TARC_ERROR_NOT_FOUND ? TARC_PROCESS_GONE : TARC_PROCESS_ELSEWHERE;
    if (status != TARC_OK)
        return is_damage(status) ? TARC_OK : status;
    if (!here->knows_date)
        here->date = here->reader->summary.read_at + store_clock_lead(archive, name);
    here->knows_date = true;
    uint64_t written = other->terms.date;
    other->monotonic = other->terms.monotonic + (here->date - written);
    if (written <= here->date)
        other->host = here->date - written < LEASE_TERM ? TARC_PROCESS_ALIVE : TARC_PROCESS_GONE;
    else if (written - here->date < LEASE_TERM + (clock_realtime() - here->reader->summary.read_at))
        other->host = TARC_PROCESS_ALIVE;
    return TARC_OK;
}

static tarc_status ask_lease(this_host *here, const part_state *part, tarc_process_info *process)
{
    const part_statement *statement = &part->entry->statement;
    uint64_t index = here->others.count;
    if (!id_map_get(&here->other_by_lease, statement->lease, &index)) {
        if (!ARRAY_PUSH(here->others, (other_host){0}) ||
            !id_map_put(&here->other_by_lease, statement->lease, index))
            return fail_memory();
        TRY(read_lease(here, statement->lease, &here->others.at[index]));
    }
    const other_host *other = &here->others.at[index];
    process->liveness =
        lease_covers(&other->terms, statement->ticket) ? other->host : TARC_PROCESS_GONE;
    if (process->liveness != TARC_PROCESS_GONE && part->stage_missing)
        process->delay_ns = PUBLISHING_DELAY;
    set_now(part, other->monotonic, process);
    return TARC_OK;
}

static tarc_status judge(this_host *here, const part_state *part, tarc_process_info *process)
{
    const part_statement *statement = &part->entry->statement;
    bool has_our_name = process->host && strcmp(process->host, here->name) == 0;
    if (statement->pid_space ? statement->pid_space == here->space : has_our_name) {
        process->liveness = ask_kernel(here, statement);
        if (statement->domain == here->domain)
            set_now(part, here->monotonic, process);
        return TARC_OK;
    }
    if (statement->lease != 0 && !part->stage_released)
        return ask_lease(here, part, process);
    bool has_rebooted = has_our_name && statement->opened < here->booted &&
                        !store_is_on_network(&here->reader->files);
    process->liveness =
        part->stage_released || has_rebooted ? TARC_PROCESS_GONE : TARC_PROCESS_ELSEWHERE;
    return TARC_OK;
}

tarc_status reader_find_living(tarc_reader *reader)
{
    this_host here = {.reader = reader};
    tarc_status status = TARC_OK;
    for (size_t i = 0; i < reader->processes.count && status == TARC_OK; i++) {
        tarc_process_info *process = &reader->processes.at[i];
        process->now = TARC_NO_TIME;
        if (process->closed)
            continue;
        if (here.domain == 0)
            look_around(&here);
        status = judge(&here, &reader->parts.at[i], process);
    }
    for (size_t i = 0; i < here.others.count; i++)
        free(here.others.at[i].terms.living.at);
    free(here.others.at);
    id_map_free(&here.other_by_lease);
    return status;
}
