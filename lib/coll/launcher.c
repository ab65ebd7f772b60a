#include "coll/launcher.h"

#include "base/host.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_IDENTITY = 4 };

enum trait {
    STARTS_SHELLS = 1, /* a launch of one may be an interactive shell, and so is no rank */
    HAS_HYDRA_PROXY = 2,
    REUSES_NAMES = 4
};

typedef struct launcher {
    const char *name;
    const char *marker; /* if given, it must be set too */
    const char *rank, *size;
    const char *identity[MAX_IDENTITY]; /* they count only if the first is set */
    unsigned traits;
} launcher;

/* clang-format off */
#define SLURM_STEP {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"}

/* Innermost first: a launcher's ranks inherit the variables of the batch system around it. PMI and
 * PMIx are interfaces that several launchers offer, and come after those. */
static const launcher launchers[] = {
    {"torchrun", "TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"},
     REUSES_NAMES},
    {"Open MPI", NULL, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}, 0},
    {"MVAPICH2", NULL, "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {"MPIRUN_ID"}, 0},
    {"Hydra", "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", {"I_MPI_HYDRA_UUID"}, HAS_HYDRA_PROXY},
    {"Hydra", NULL, "PMI_ID", NULL, {"I_MPI_HYDRA_UUID"}, HAS_HYDRA_PROXY},
    {"jsrun", NULL, "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", {NULL}, 0},
    {"Cray PALS", NULL, "PALS_RANKID", "PMI_SIZE", {"PALS_APID"}, 0},
    {"Cray ALPS", NULL, "ALPS_APP_PE", "PMI_SIZE", {"ALPS_APP_ID"}, 0},
    {"Flux", NULL, "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"},
     STARTS_SHELLS},
    {"PMI", NULL, "PMI_RANK", "PMI_SIZE", SLURM_STEP, STARTS_SHELLS},
    {"Slurm", "SLURM_PMIX_MAPPING_SERV", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", SLURM_STEP,
     STARTS_SHELLS},
    {"PMIx", NULL, "PMIX_RANK", NULL, {"PMIX_NAMESPACE"}, 0},
    {"Slurm", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", SLURM_STEP,
     STARTS_SHELLS},
};

/* Slurm, PBS, LSF and Grid Engine, whose JOB_ID alone could be anybody's. */
static const char *const batch_jobs[][MAX_IDENTITY] = {
    {"SLURM_JOB_ID", "SLURM_RESTART_COUNT"}, {"PBS_JOBID"}, {"LSB_JOBID", "LSB_JOBINDEX"},
    {"SGE_TASK_ID", "JOB_ID"},
};
/* clang-format on */

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *value_of(const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;
    return value && *value ? value : NULL;
}

__attribute__((format(printf, 2, 3))) static void explain(tarc_launch *launch, const char *format,
                                                          ...)
{
    size_t used = strlen(launch->reasons);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(launch->reasons + used, sizeof launch->reasons - used, format, arguments);
    va_end(arguments);
}

static void explain_variable(tarc_launch *launch, const char *variable)
{
    const char *value = value_of(variable);
    if (value)
        explain(launch, "%s=%.80s", variable, value);
}

/* UINT32_MAX for anything but a number of ranks. */
static uint32_t number_in(const char *variable)
{
    const char *text = value_of(variable);
    unsigned long number = strtoul(text, NULL, 10);
    return text[strspn(text, "0123456789")] || number > TARC_MAX_RANKS ? UINT32_MAX
                                                                       : (uint32_t)number;
}

static const launcher *innermost_launcher(void)
{
    for (const launcher *each = launchers; each < launchers + COUNT(launchers); each++)
        if (value_of(each->rank) && (!each->marker || value_of(each->marker)))
            return each;
    return NULL;
}

static bool take_ranks(tarc_launch *launch, const launcher *starter)
{
    const char *size_variable = value_of(starter->size) ? starter->size : NULL;
    uint32_t rank = number_in(starter->rank), size = size_variable ? number_in(size_variable) : 0;
    explain_variable(launch, starter->rank);
    if (size_variable) {
        explain(launch, " with ");
        explain_variable(launch, size_variable);
    }
    if (size == UINT32_MAX || rank >= (size_variable ? size : TARC_MAX_RANKS)) {
        explain(launch, " is ignored: there is no such rank\n");
        return false;
    }
    if (size == 1 && starter->traits & STARTS_SHELLS) {
        explain(launch, " is ignored: a launch of one may be an interactive shell\n");
        return false;
    }
    explain(launch, size ? " gives rank and size\n" : " gives the rank, and nothing the size\n");
    launch->launcher = starter->name;
    launch->rank = rank;
    launch->size = size;
    launch->rank_variable = starter->rank;
    launch->size_variable = size_variable;
    return true;
}

static bool is_first_with_its_variable(const launcher *entry)
{
    const launcher *first = launchers;
    while (strcmp(first->rank, entry->rank) != 0)
        first++;
    return first == entry;
}

static void explain_others(tarc_launch *launch, const launcher *starter)
{
    for (const launcher *each = launchers; each < launchers + COUNT(launchers); each++) {
        if (!value_of(each->rank) || !is_first_with_its_variable(each) ||
            (starter && strcmp(each->rank, starter->rank) == 0))
            continue;
        explain_variable(launch, each->rank);
        if (starter && starter < each)
            explain(launch, " is ignored: %s is nearer to the process\n", starter->rank);
        else if (strcmp(each->rank, "SLURM_PROCID") == 0)
            explain(launch, " is ignored: without %s it is a batch script's\n", each->size);
        else
            explain(launch, " is ignored: %s is not set\n", each->marker);
    }
}

static bool add_identity(tarc_launch *launch, const char *const *variables, tarc_key *key)
{
    if (!value_of(variables[0]))
        return false;
    for (size_t i = 0; i < MAX_IDENTITY; i++) {
        const char *value = value_of(variables[i]);
        if (!value)
            continue;
        *key = tarc_key_derive(*key, value, strlen(value));
        explain(launch, i > 0 ? " with " : "");
        explain_variable(launch, variables[i]);
    }
    return true;
}

static void name_from_key(char name[TARC_LAUNCH_NAME_BYTES], tarc_key key)
{
    snprintf(name, TARC_LAUNCH_NAME_BYTES, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
}

static bool name_by_launch(tarc_launch *launch, const launcher *starter)
{
    tarc_key key = {0};
    if (!add_identity(launch, starter->identity, &key)) {
        if (!(starter->traits & HAS_HYDRA_PROXY) || !hydra_identity(&key))
            return false;
        explain(launch, "the address of mpiexec, among the arguments of Hydra's proxy,");
    }
    explain(launch, " names the job\n");
    name_from_key(launch->job, key);
    launch->job_is_unique = !(starter->traits & REUSES_NAMES);
    return true;
}

static void name_by_batch_job(tarc_launch *launch)
{
    tarc_key key = {0};
    for (size_t i = 0; i < COUNT(batch_jobs); i++) {
        if (add_identity(launch, batch_jobs[i], &key)) {
            explain(launch, " names the job, and is the same for every launch in the batch job\n");
            name_from_key(launch->job, key);
            return;
        }
    }
    explain(launch, "nothing tells this job from others\n");
}

void launcher_describe(tarc_launch *launch, uint32_t stated_size)
{
    *launch = (tarc_launch){.rank = TARC_NO_RANK};
    const launcher *starter = innermost_launcher();
    if (!starter)
        explain(launch, "no launcher has given this process a rank\n");
    bool launched = starter && take_ranks(launch, starter);
    explain_others(launch, starter);
    bool is_whole_job = launched && (launch->size == 0 || launch->size >= stated_size);
    if (!is_whole_job || !name_by_launch(launch, starter))
        name_by_batch_job(launch);
}

void tarc_launcher_describe(tarc_launch *launch)
{
    launcher_describe(launch, 0);
}

uint32_t tarc_launcher_rank(void)
{
    tarc_launch launch;
    launcher_describe(&launch, 0);
    return launch.rank;
}

void tarc_launch_name(char name[TARC_LAUNCH_NAME_BYTES])
{
    tarc_launch launch;
    launcher_describe(&launch, 0);
    char host[HOST_NAME_BYTES];
    host_name(host);
    tarc_key own = tarc_key_derive((tarc_key){.low = (uint64_t)getpid()}, host, strlen(host));
    name_from_key(name, launch.launcher ? (tarc_key){0} : own);
    if (launch.launcher && *launch.job)
        memcpy(name, launch.job, sizeof launch.job);
}
