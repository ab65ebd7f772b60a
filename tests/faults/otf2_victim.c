/* Usage: otf2_victim DIRECTORY EVENTS FATE
 * An OTF2 program that ignores errors, and meets one of the fates of beside_otf2.py. It prints how
 * many events were accepted, and what close returned. */
#include "../support/otf2_common.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

static void kill_soon(void)
{
    timer_t fuse;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &fuse) == 0);
    REQUIRE(timer_settime(fuse, 0, &(struct itimerspec){.it_value.tv_nsec = 20000}, NULL) == 0);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    const char *fate = argv[3];
    OTF2_Archive *archive = open_serial(argv[1], "traces");
    define_serial(archive, 1, "work");
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    if (strcmp(fate, "full") == 0) {
        signal(SIGXFSZ, SIG_IGN);
        REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){600000, 600000}) == 0);
    }
    if (strcmp(fate, "no-descriptors") == 0) {
        REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
        while (open("/dev/null", O_RDONLY) >= 0)
            continue;
    }
    uint64_t accepted = 0, time = 0;
    for (uint64_t i = 0, events = strtoull(argv[2], NULL, 10); i < events; i++) {
        time += 100 + (time * 2654435761u >> 12) % 1000;
        accepted += (i % 2 ? OTF2_EvtWriter_Leave : OTF2_EvtWriter_Enter)(writer, NULL, time, 0) ==
                    OTF2_SUCCESS;
    }
    printf("%llu accepted, ", (unsigned long long)accepted);
    fflush(stdout);
    if (strcmp(fate, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(fate, "kill-in-close") == 0)
        kill_soon();
    printf("close %s, ", OTF2_Archive_Close(archive) == OTF2_SUCCESS ? "succeeds" : "fails");
    return 0;
}
