/* Preloaded, it makes rank R seem to be on a host of its own, whose monotonic clock is R times 3
 * seconds ahead and runs R times 2% fast. With SAME_HOST set, only the clock is changed. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)

/* 0 for everyone but the tracer, so that MPI still finds its peers on one host. */
static int rank_for(const void *caller)
{
    Dl_info library;
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    rank = rank ? rank : getenv("PMI_RANK");
    if (!rank || !dladdr(caller, &library) || !strstr(library.dli_fname, "/libtarc"))
        return 0;
    return (int)strtol(rank, NULL, 10);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int rank = clock_id == CLOCK_MONOTONIC ? rank_for(__builtin_return_address(0)) : 0;
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0 && rank > 0) {
        int64_t time = tp->tv_sec * SECOND + tp->tv_nsec;
        time += rank * (3 * SECOND + time / 50);
        *tp = (struct timespec){time / SECOND, time % SECOND};
    }
    return result;
}

int gethostname(char *name, size_t len)
{
    int rank = getenv("SAME_HOST") ? 0 : rank_for(__builtin_return_address(0));
    if (rank == 0)
        return ((int (*)(char *, size_t))dlsym(RTLD_NEXT, "gethostname"))(name, len);
    (void)snprintf(name, len, "host%d", rank);
    return 0;
}
