/* Usage: awkward PATH SCENARIO
 * Writes archives that are legal, but that other trace libraries fail on. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tarc/tarc.h>

enum { LOCATIONS = 1000, ROUNDS = 3 };

static void check(tarc_status status)
{
    if (status == TARC_OK)
        return;
    fprintf(stderr, "awkward: %s\n", tarc_error_message());
    exit(1);
}

/* All are open at once and take turns to write a frame, so each file is reopened again and again.
 */
static void many_locations(tarc_archive *archive)
{
    static tarc_writer *writers[LOCATIONS];
    static tarc_id regions[LOCATIONS];
    for (int i = 0; i < LOCATIONS; i++) {
        char name[32];
        snprintf(name, sizeof name, "%d", i);
        regions[i] = tarc_region(archive, name);
        writers[i] =
            tarc_writer_open(archive, tarc_location(archive, name, TARC_LOCATION_TYPE_CPU_THREAD));
    }
    uint64_t time = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < LOCATIONS; i++) {
            check(tarc_enter_at(writers[i], time++, regions[i]));
            check(tarc_writer_flush(writers[i]));
            check(tarc_leave_at(writers[i], time++, regions[i]));
        }
    }
}

static void outlier(tarc_archive *archive)
{
    tarc_writer *writer = tarc_thread_writer(archive);
    tarc_id region = tarc_region(archive, "work");
    check(tarc_enter_at(writer, 100, region));
    check(tarc_leave_at(writer, 18446723372290448384u, region));
    check(tarc_enter_at(writer, 200, region));
    check(tarc_leave_at(writer, 300, region));
}

static void nothing_defined(tarc_writer *writer)
{
    check(tarc_enter_at(writer, 10, 41));
    check(tarc_enter_at(writer, 20, 0));
    check(tarc_leave_at(writer, 30, 0));
    check(tarc_leave_at(writer, 40, 41));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *scenario = argv[2];
    tarc_options options = {.clock = TARC_CLOCK_CALLER,
                            .caller_ids = strcmp(scenario, "nothing-declared") == 0};
    tarc_archive *archive;
    check(tarc_open(argv[1], &options, &archive));
    if (strcmp(scenario, "many-locations") == 0)
        many_locations(archive);
    else if (strcmp(scenario, "outlier") == 0)
        outlier(archive);
    else if (options.caller_ids)
        nothing_defined(tarc_writer_open(archive, 5));
    else
        nothing_defined(tarc_thread_writer(archive));
    check(tarc_close(archive));
    return 0;
}
