#include "base/process.h"

#include "base/host.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* Of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE_FIELD = 3, THREADS_FIELD = 20, START_FIELD = 22 };

static const char *find_field(const char *name_end, int wanted)
{
    const char *field = name_end;
    for (int number = STATE_FIELD; field && number <= wanted; number++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : NULL;
}

bool process_examine(uint64_t pid, process_facts *facts)
{
    char path[48] = "/proc/self/stat", text[1024];
    if (pid != 0)
        snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", pid);
    read_kernel_text(path, text, sizeof text);
    /* The name before the state is in parentheses, and may have any character. */
    const char *name_end = strrchr(text, ')'), *start = find_field(name_end, START_FIELD);
    if (!start)
        return false;
    char state = *find_field(name_end, STATE_FIELD);
    *facts = (process_facts){.pid = strtoull(text, NULL, 10),
                             .started = strtoull(start, NULL, 10),
                             .threads = strtoull(find_field(name_end, THREADS_FIELD), NULL, 10),
                             .main_has_ended = state == 'Z' || state == 'X'};
    /* The first thread is counted until the whole process has been waited for. */
    facts->threads -= facts->main_has_ended && facts->threads > 0;
    return true;
}

bool proc_is_absent(void)
{
    return access("/proc/self", F_OK) != 0 && errno == ENOENT;
}

bool process_exists(uint64_t pid)
{
    return pid > 0 && pid <= INT_MAX && (getpgid((pid_t)pid) >= 0 || errno != ESRCH);
}

uint64_t process_space(uint64_t domain, process_facts *own)
{
    char name[64];
    ssize_t length = readlink("/proc/self/ns/pid", name, sizeof name);
    *own = (process_facts){0};
    if (length <= 0 || !process_examine(0, own) || own->pid != (uint64_t)getpid())
        return 0;
    return XXH3_64bits_withSeed(name, (size_t)length, domain);
}
