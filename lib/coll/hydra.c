/* Hydra puts nothing about the launch in the environment. But the proxy above every rank has
 * mpiexec's address and the number of the world among its arguments. */
#include "base/host.h"
#include "coll/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t read_process_file(long process, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", process, name);
    return read_kernel_text(path, text, size);
}

static long parent_of(long process)
{
    char status[512];
    read_process_file(process, "status", status, sizeof status);
    const char *line = strstr(status, "\nPPid:");
    return line ? strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

bool hydra_identity(tarc_key *key)
{
    char arguments[4096];
    for (long process = getppid(); process > 1; process = parent_of(process)) {
        const char *end =
            arguments + read_process_file(process, "cmdline", arguments, sizeof arguments);
        if (!strstr(arguments, "hydra_pmi_proxy"))
            continue;
        bool found = false;
        const char *previous = "";
        for (const char *next = arguments; next < end; previous = next, next += strlen(next) + 1) {
            if (strcmp(previous, "--control-port") == 0 || strcmp(previous, "--pgid") == 0) {
                *key = tarc_key_derive(*key, next, strlen(next));
                found = true;
            }
        }
        return found;
    }
    return false;
}
