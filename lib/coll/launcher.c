#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/launcher.h>
#include <unistd.h>

typedef struct launcher {
    const char *rank;
    const char *size; /* if given, a launch of one is an interactive shell and not a rank */
    const char *identity[4];
} launcher;

/* Innermost first: a launcher's ranks inherit the variables of the batch system around it. */
static const launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", NULL, {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"MV2_COMM_WORLD_RANK", NULL, {"MPIRUN_ID"}},
    {"PALS_RANKID", NULL, {"PALS_APID"}},
    {"ALPS_APP_PE", NULL, {"ALPS_APP_ID"}},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"}},
    {"PMI_RANK", NULL, {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
    {"PMI_ID", NULL, {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
    {"PMIX_RANK", NULL, {"PMIX_NAMESPACE"}},
    {"SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
};

static tarc_key with_text(tarc_key key, const char *text)
{
    return text ? tarc_key_derive(key, text, strlen(text)) : key;
}

/* Fills `text` with the start of a file of the process and a NUL, and returns its length. */
static size_t read_process_file(long process, const char *name, char *text, size_t size)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%ld/%s", process, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

static long parent_of(long process)
{
    char status[512];
    read_process_file(process, "status", status, sizeof status);
    const char *line = strstr(status, "\nPPid:");
    return line ? strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

/* Hydra puts nothing about the launch in the environment. But the proxy above every rank has
 * mpiexec's address and the number of the world among its arguments. */
static tarc_key with_hydra_proxy(tarc_key key)
{
    char arguments[4096];
    for (long process = getppid(); process > 1; process = parent_of(process)) {
        const char *end =
            arguments + read_process_file(process, "cmdline", arguments, sizeof arguments);
        if (!strstr(arguments, "hydra_pmi_proxy"))
            continue;
        const char *previous = "";
        for (const char *next = arguments; next < end; previous = next, next += strlen(next) + 1)
            if (strcmp(previous, "--control-port") == 0 || strcmp(previous, "--pgid") == 0)
                key = with_text(key, next);
        break;
    }
    return key;
}

static const launcher *innermost_launcher(void)
{
    for (size_t index = 0; index < sizeof launchers / sizeof *launchers; index++) {
        const launcher *candidate = &launchers[index];
        const char *size = candidate->size ? getenv(candidate->size) : "2";
        if (getenv(candidate->rank) && size && strtoul(size, NULL, 10) > 1)
            return candidate;
    }
    return NULL;
}

uint32_t tarc_launcher_rank(void)
{
    const launcher *starter = innermost_launcher();
    const char *rank = starter ? getenv(starter->rank) : NULL;
    return rank ? (uint32_t)strtoul(rank, NULL, 10) : TARC_NO_RANK;
}

void tarc_launch_name(char name[TARC_LAUNCH_NAME_BYTES])
{
    tarc_key key = {0};
    const launcher *starter = innermost_launcher();
    if (starter) {
        for (const char *const *variable = starter->identity; *variable; variable++)
            key = with_text(key, getenv(*variable));
        key = with_hydra_proxy(key);
    } else {
        char host[256] = "";
        (void)gethostname(host, sizeof host - 1);
        key = with_text((tarc_key){.low = (uint64_t)getpid()}, host);
    }
    (void)snprintf(name, TARC_LAUNCH_NAME_BYTES, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
}
