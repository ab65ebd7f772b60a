/* Hydra puts nothing about the launch in the environment. But the proxy above every rank has
 * mpiexec's address and the number of the world among its arguments. */
#include "base/descriptor.h"
#include "coll/launcher.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fills `text` with the start of a file of the process and a NUL, and returns its length. */
static size_t read_process_file(long process, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", process, name);
    int file = descriptor_open(path, O_RDONLY);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        descriptor_close(file);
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
