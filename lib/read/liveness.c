/* Whether each process lives, and what its clock says now. */
#include "base/host.h"
#include "base/process.h"
#include "read/reader.h"

#include <unistd.h>

/* For the wall clock being adjusted while a job runs. */
#define SLACK_NANOSECONDS (5 * NANOSECONDS_PER_SECOND)

typedef struct {
    tarc_reader *reader;
    char name[HOST_NAME_BYTES];
    uint64_t domain, space;
    uint64_t booted;    /* a date */
    uint64_t monotonic; /* when the reader's snapshot began */
} this_host;

static void look_around(this_host *here)
{
    host_name(here->name);
    here->domain = clock_domain();
    here->space = process_space(here->domain, &(process_facts){0});
    here->booted = clock_boot_date();
    here->monotonic = here->reader->summary.read_at - clock_epoch();
}

/* Format 1 has no start time, but one that started after the open merely has the same pid. */
static bool is_the_writer(const this_host *here, const part_statement *part,
                          const process_facts *facts)
{
    if (part->pid_space != 0)
        return facts->started == part->started;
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

static tarc_status judge(this_host *here, const part_state *part, tarc_process_info *process)
{
    const part_statement *statement = &part->entry->statement;
    bool has_our_name = process->host && strcmp(process->host, here->name) == 0;
    bool is_here = statement->pid_space ? statement->pid_space == here->space : has_our_name;
    process->liveness = is_here ? ask_kernel(here, statement) : TARC_PROCESS_ELSEWHERE;
    if (statement->domain == here->domain)
        set_now(part, here->monotonic, process);
    return TARC_OK;
}

tarc_status reader_find_living(tarc_reader *reader)
{
    this_host here = {.reader = reader};
    for (size_t i = 0; i < reader->processes.count; i++) {
        tarc_process_info *process = &reader->processes.at[i];
        process->now = TARC_NO_TIME;
        if (process->closed)
            continue;
        if (here.domain == 0)
            look_around(&here);
        TRY(judge(&here, &reader->parts.at[i], process));
    }
    return TARC_OK;
}
