#include "analysis/stuck/liveness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE_FIELD = 3, START_FIELD = 22 };

/* For the wall clock being adjusted while the job runs. */
static const double SLACK_SECONDS = 5;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool is_alive(const tarc_process_info *process)
{
    char text[1024];
    (void)snprintf(text, sizeof text, "/proc/%" PRIu64 "/stat", process->pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return false;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);
    /* The name before the state is in parentheses, and may have any character. */
    const char *field = strrchr(text, ')');
    if (!field || strlen(field) < 3 || strchr("ZX", field[2]))
        return false;
    for (int number = STATE_FIELD; field && number <= START_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (!field)
        return false;
    /* One that started after the archive was opened merely has the same pid. */
    double booted = (double)(read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME)) / 1e9;
    double started = booted + strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK);
    return started <= (double)process->opened / 1e9 + SLACK_SECONDS;
}

tarc_liveness liveness_of(const tarc_process_info *process)
{
    struct utsname here;
    if (process && process->closed)
        return TARC_PROCESS_CLOSED;
    if (!process || !process->host || uname(&here) != 0 ||
        strcmp(here.nodename, process->host) != 0)
        return TARC_PROCESS_ELSEWHERE;
    return is_alive(process) ? TARC_PROCESS_ALIVE : TARC_PROCESS_GONE;
}
