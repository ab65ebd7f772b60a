/* write_locations WAY PATH LOCATIONS CALLS: makes so many calls on each location, and prints the
 * seconds that it took.
 *   otf2, tarc          one thread writes them in turn; timed from open to close
 *   threads, untraced   each is a short thread, in a process that joins the archive; only the
 *                       threads are timed */
#include "../support/otf2_common.h"

#include <pthread.h>
#include <tarc/tarc.h>
#include <time.h>

static const char *path;
static unsigned locations;
static uint64_t calls;
static tarc_archive *archive;
static tarc_id region;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Steps as uneven as a real clock's, and the same for both libraries. */
static uint64_t next_time(uint64_t *time)
{
    return *time += 50 + (*time * 0x9e3779b97f4a7c15u >> 56);
}

static void write_otf2(void)
{
    OTF2_Archive *output = open_serial(path, "traces");
    for (unsigned location = 0; location < locations; location++) {
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(output, location);
        for (uint64_t call = 0, time = location; call < calls; call++) {
            OTF2_EvtWriter_Enter(writer, NULL, next_time(&time), 0);
            OTF2_EvtWriter_Leave(writer, NULL, next_time(&time), 0);
        }
        OK(OTF2_Archive_CloseEvtWriter(output, writer));
        OK(OTF2_Archive_CloseDefWriter(output, OTF2_Archive_GetDefWriter(output, location)));
    }
    define_serial(output, locations, "work");
    OK(OTF2_Archive_Close(output));
}

static void write_tarc(void)
{
    REQUIRE(tarc_open(path, &(tarc_options){.clock = TARC_CLOCK_CALLER}, &archive) == TARC_OK);
    region = tarc_region(archive, "work");
    for (unsigned location = 0; location < locations; location++) {
        tarc_writer *writer = tarc_writer_open(
            archive, tarc_location(archive, "thing", TARC_LOCATION_TYPE_CPU_THREAD));
        for (uint64_t call = 0, time = location; call < calls; call++) {
            tarc_enter_at(writer, next_time(&time), region);
            tarc_leave_at(writer, next_time(&time), region);
        }
        tarc_writer_close(writer);
    }
    REQUIRE(tarc_close(archive) == TARC_OK);
}

static void *make_calls(void *unused)
{
    for (uint64_t call = 0; archive && call < calls; call++) {
        tarc_enter(tarc_thread_writer(archive), region);
        tarc_leave(tarc_thread_writer(archive), region);
    }
    return unused;
}

static void run_threads(void)
{
    for (unsigned i = 0; i < locations; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, make_calls, NULL) == 0);
        pthread_join(thread, NULL);
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 5);
    const char *way = argv[1];
    path = argv[2];
    locations = (unsigned)strtoul(argv[3], NULL, 10);
    calls = strtoull(argv[4], NULL, 10);
    bool joins = strcmp(way, "threads") == 0;
    if (joins) {
        REQUIRE(tarc_open(path, &(tarc_options){.join = true}, &archive) == TARC_OK);
        region = tarc_region(archive, "work");
    }
    double start = now();
    (strcmp(way, "otf2") == 0 ? write_otf2 : strcmp(way, "tarc") == 0 ? write_tarc : run_threads)();
    printf("%.6f\n", now() - start);
    REQUIRE(!joins || tarc_close(archive) == TARC_OK);
    return 0;
}
