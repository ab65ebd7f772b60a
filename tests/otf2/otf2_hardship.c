/* OTF2 programs in situations where the drop-in does better than libotf2, or differs from it. */
#include "../support/otf2_common.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EVENTS = 1000, THREADS = 2000, THREADS_AT_ONCE = 4 };

static void write_events(OTF2_EvtWriter *writer, uint64_t first_time, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        OK((i % 2 ? OTF2_EvtWriter_Leave : OTF2_EvtWriter_Enter)(writer, NULL, first_time + i, 0));
}

static OTF2_Archive *open_with_events(const char *path, const char *name)
{
    OTF2_Archive *archive = open_serial(path, name);
    define_serial(archive, 1, name);
    write_events(OTF2_Archive_GetEvtWriter(archive, 0), 0, EVENTS);
    return archive;
}

static void plain(const char *path)
{
    OK(OTF2_Archive_Close(open_with_events(path, "traces")));
}

static void killed(const char *path)
{
    open_with_events(path, "traces");
    raise(SIGKILL);
}

static void two_archives(const char *path)
{
    OTF2_Archive *first = open_with_events(path, "first");
    OTF2_Archive *second = open_with_events(path, "second");
    OK(OTF2_Archive_Close(first));
    write_events(OTF2_Archive_GetEvtWriter(second, 0), EVENTS, EVENTS);
    OK(OTF2_Archive_Close(second));
}

static void moving(const char *path)
{
    OTF2_Archive *archive = begin_archive(path, "traces");
    REQUIRE(chdir("elsewhere") == 0);
    OK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    write_events(OTF2_Archive_GetEvtWriter(archive, 0), 0, EVENTS);
    OK(OTF2_Archive_Close(archive));
}

/* The child tries its parent's archive, closes it as an exit handler would, and writes its own. */
static void forking(const char *path)
{
    OTF2_Archive *archive = open_with_events(path, "traces");
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(OTF2_EvtWriter_Enter(writer, NULL, EVENTS, 0) == OTF2_ERROR_INVALID_CALL);
        REQUIRE(!OTF2_Archive_GetEvtWriter(archive, 1));
        OTF2_Archive_CloseEvtWriter(archive, writer);
        OK(OTF2_Archive_Close(archive));
        OK(OTF2_Archive_Close(open_with_events(path, "child")));
        _exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    write_events(writer, EVENTS, EVENTS);
    OK(OTF2_Archive_Close(archive));
}

/* Like APEX's, half of the threads leave their writer open. */
static void *short_thread(void *archive)
{
    static _Atomic unsigned next_location;
    unsigned location = next_location++;
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, location);
    write_events(writer, 0, 2);
    if (location % 2)
        OK(OTF2_Archive_CloseEvtWriter(archive, writer));
    return NULL;
}

static void limit(int resource, rlim_t value)
{
    REQUIRE(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

static void many_threads(const char *path)
{
    limit(RLIMIT_NOFILE, 32);
    OTF2_Archive *archive = open_serial(path, "traces");
    for (int started = 0; started < THREADS; started += THREADS_AT_ONCE) {
        pthread_t threads[THREADS_AT_ONCE];
        for (int i = 0; i < THREADS_AT_ONCE; i++)
            REQUIRE(pthread_create(&threads[i], NULL, short_thread, archive) == 0);
        for (int i = 0; i < THREADS_AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
    define_serial(archive, THREADS, "traces");
    OK(OTF2_Archive_Close(archive));
}

/* Prints how many events were accepted. */
static void full_disk(const char *path)
{
    limit(RLIMIT_FSIZE, 2 << 20);
    OTF2_Archive *archive = open_with_events(path, "traces");
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    uint64_t accepted = EVENTS, time = EVENTS, noise = 1;
    for (int refused = 0; refused < 100;) {
        noise = noise * 6364136223846793005u + 1;
        time += noise >> 34;
        if (OTF2_EvtWriter_Enter(writer, NULL, time, 0) == OTF2_SUCCESS)
            accepted++;
        else
            refused++;
    }
    REQUIRE(OTF2_Archive_Close(archive) != OTF2_SUCCESS);
    printf("%llu\n", (unsigned long long)accepted);
}

static void unwritable(const char *path)
{
    OTF2_Archive *archive = begin_archive(path, "traces");
    REQUIRE(OTF2_Archive_SetSerialCollectiveCallbacks(archive) == OTF2_ERROR_ENOTDIR);
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    for (int i = 0; i < EVENTS; i++)
        REQUIRE(OTF2_EvtWriter_Enter(writer, NULL, 0, 0) == OTF2_ERROR_ENOTDIR);
    REQUIRE(OTF2_Archive_Close(archive) == OTF2_ERROR_ENOTDIR);
}

static void no_substrate(const char *path)
{
    OTF2_Archive *archive =
        OTF2_Archive_Open(path, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_NONE, OTF2_COMPRESSION_NONE);
    OK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    define_serial(archive, 1, "traces");
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    write_events(writer, 0, EVENTS);
    uint64_t count;
    OK(OTF2_EvtWriter_GetNumberOfEvents(writer, &count));
    REQUIRE(count == EVENTS);
    OK(OTF2_Archive_Close(archive));
}

static void sion(const char *path)
{
    enum { LOCATIONS = 5 };
    OTF2_Archive *archive =
        OTF2_Archive_Open(path, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_SION, OTF2_COMPRESSION_NONE);
    OK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    define_serial(archive, LOCATIONS, "traces");
    for (unsigned location = 0; location < LOCATIONS; location++)
        write_events(OTF2_Archive_GetEvtWriter(archive, location), 0, EVENTS);
    OK(OTF2_Archive_Close(archive));
}

static void unsupported(const char *path)
{
    OTF2_Archive *archive = open_with_events(path, "traces");
    uint64_t id = 0;
    REQUIRE(!OTF2_Archive_GetSnapWriter(archive, 0));
    REQUIRE(!OTF2_Archive_GetThumbWriter(archive, "", "", OTF2_THUMBNAIL_TYPE_REGION, 1, 1, &id));
    REQUIRE(!OTF2_Archive_GetEvtReader(archive, 0));
    REQUIRE(OTF2_Archive_SwitchFileMode(archive, OTF2_FILEMODE_READ) == OTF2_ERROR_INVALID_CALL);
    REQUIRE(OTF2_Archive_GetTraceId(archive, &id) == OTF2_ERROR_INVALID_CALL);
    REQUIRE(OTF2_SnapWriter_Enter(NULL, NULL, 0, 0, 0) == OTF2_ERROR_INVALID_ARGUMENT);

    /* OTF2 would overwrite the location's file. */
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    OK(OTF2_Archive_CloseEvtWriter(archive, writer));
    REQUIRE(OTF2_EvtWriter_Enter(writer, NULL, EVENTS, 0) != OTF2_SUCCESS);
    REQUIRE(OTF2_Archive_CloseEvtWriter(archive, writer) != OTF2_SUCCESS);
    OK(OTF2_Archive_CloseEvtWriter(archive, OTF2_Archive_GetEvtWriter(archive, 0)));
    writer = OTF2_Archive_GetEvtWriter(archive, 0);
    REQUIRE(OTF2_EvtWriter_Enter(writer, NULL, EVENTS, 0) != OTF2_SUCCESS);
    OTF2_Archive_Close(archive);
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {
        {"plain", plain},         {"killed", killed},          {"two_archives", two_archives},
        {"moving", moving},       {"forking", forking},        {"many_threads", many_threads},
        {"full_disk", full_disk}, {"unwritable", unwritable},  {"no_substrate", no_substrate},
        {"sion", sion},           {"unsupported", unsupported}};
    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
