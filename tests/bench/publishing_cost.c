/* publishing_cost ARCHIVE WRITERS BUSY SECONDS: one thread records calls without a pause, by turns
 * on the first BUSY of WRITERS locations; the others have half-full buffers and are idle. Prints
 * the CPU time of the rest of the process, which is the thread that publishes. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <tarc/tarc.h>
#include <time.h>

enum { MOST_WRITERS = 4096, CALLS_IN_A_TURN = 997, CALLS_TO_FILL = 8192 };

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void call(tarc_writer *writer, tarc_id region, int times)
{
    for (int i = 0; i < times; i++) {
        tarc_enter(writer, region);
        tarc_leave(writer, region);
    }
}

int main(int argc, char **argv)
{
    static tarc_writer *writers[MOST_WRITERS];
    long count = argc == 5 ? strtol(argv[2], NULL, 10) : 0;
    long busy = argc == 5 ? strtol(argv[3], NULL, 10) : 0;
    if (busy < 1 || busy > count || count > MOST_WRITERS)
        errx(2, "usage: publishing_cost ARCHIVE WRITERS BUSY SECONDS");
    tarc_archive *archive;
    if (tarc_open(argv[1], NULL, &archive) != TARC_OK)
        errx(1, "%s", tarc_error_message());
    double began = seconds_of(CLOCK_MONOTONIC), length = strtod(argv[4], NULL);
    tarc_id region = tarc_region(archive, "work");
    for (long i = 0; i < count; i++) {
        writers[i] =
            tarc_writer_open(archive, tarc_location(archive, "", TARC_LOCATION_TYPE_CPU_THREAD));
        call(writers[i], region, CALLS_TO_FILL);
    }
    for (long i = 0; seconds_of(CLOCK_MONOTONIC) - began < length; i = (i + 1) % busy)
        call(writers[i], region, CALLS_IN_A_TURN);
    double own = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    double rest = seconds_of(CLOCK_PROCESS_CPUTIME_ID) - own;
    printf("recording %.2f s, publishing %.1f ms: %.3f%% of that, %.3f%% of one core\n", own,
           rest * 1e3, 100 * rest / own, 100 * rest / length);
    if (tarc_close(archive) != TARC_OK || tarc_remove(argv[1]) != TARC_OK)
        errx(1, "%s", tarc_error_message());
    return 0;
}
