/* Drives OTF2 in the order of two tools that the tests cannot install: Score-P and lo2s. */
#include "../support/otf2_common.h"

#include <otf2/OTF2_EventSizeEstimator.h>
#include <pthread.h>
#include <signal.h>

static uint64_t setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : 0;
}

/* getrusage() would count the process that started this one. */
static unsigned long peak_mebibytes(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    do
        REQUIRE(status && fgets(line, sizeof line, status));
    while (strncmp(line, "VmHWM:", 6) != 0);
    REQUIRE(fclose(status) == 0);
    return strtoul(line + 6, NULL, 10) >> 10;
}

/* Score-P gets a writer before it knows its rank, and names the location when OTF2 is about to
 * flush, or else at the end. It takes a flush for a region, entered in one callback and left in the
 * other. Its ids are local, and all definitions come last. */

enum { THREADS = 3 };

typedef struct measured_thread {
    pthread_t thread;
    OTF2_EvtWriter *writer;
    uint64_t number, time, events;
} measured_thread;

static OTF2_Archive *measured_archive;
static _Atomic unsigned flushes_begun, flushes_ended;

static OTF2_LocationRef global_id(const measured_thread *thread)
{
    return thread->number << 32;
}

static OTF2_FlushType before_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *writer, bool final)
{
    (void)location;
    if (type == OTF2_FILETYPE_EVENTS) {
        flushes_begun += !final;
        OK(OTF2_EvtWriter_GetUserData(writer, &data));
        OK(OTF2_EvtWriter_SetLocationID(writer, global_id(data)));
    }
    return OTF2_FLUSH;
}

static OTF2_TimeStamp after_flush(void *data, OTF2_FileType type, OTF2_LocationRef location)
{
    (void)data, (void)location;
    flushes_ended += type == OTF2_FILETYPE_EVENTS;
    return 0;
}

static void begin_thread(measured_thread *self)
{
    self->writer = OTF2_Archive_GetEvtWriter(measured_archive, OTF2_UNDEFINED_LOCATION);
    OK(OTF2_EvtWriter_SetUserData(self->writer, self));
    OK(OTF2_EvtWriter_Enter(self->writer, NULL, ++self->time, 0));
}

static void *measure(void *context)
{
    measured_thread *self = context;
    if (!self->writer)
        begin_thread(self);
    uint64_t calls = setting("REWINDS") && self->number > 0 ? 0 : setting("CALLS");
    for (uint64_t call = 0; call < calls; call++) {
        OK(OTF2_EvtWriter_Enter(self->writer, NULL, ++self->time, 1));
        OK(OTF2_EvtWriter_Leave(self->writer, NULL, self->time += 1 + call % 7, 1));
    }
    OK(OTF2_EvtWriter_Leave(self->writer, NULL, ++self->time, 0));
    return NULL;
}

static void define_measurement(const measured_thread *threads)
{
    OTF2_Archive *archive = measured_archive;
    OK(OTF2_Archive_SetBoolProperty(archive, "OTF2::MPI_COMMUNICATION_COMPLETE", true, false));
    OTF2_EventSizeEstimator *estimator = OTF2_EventSizeEstimator_New();
    OK(OTF2_EventSizeEstimator_SetNumberOfLocationDefinitions(estimator, THREADS));
    OK(OTF2_Archive_SetDefChunkSize(archive, OTF2_EventSizeEstimator_GetDefChunkSize(estimator)));
    OK(OTF2_EventSizeEstimator_Delete(estimator));
    OK(OTF2_Archive_OpenDefFiles(archive));
    OTF2_IdMap *regions = OTF2_IdMap_CreateFromUint32Array(2, (uint32_t[]){1, 0}, true);
    for (const measured_thread *thread = threads; thread < threads + THREADS; thread++) {
        OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(archive, global_id(thread));
        OK(OTF2_DefWriter_WriteMappingTable(local, OTF2_MAPPING_REGION, regions));
        OK(OTF2_DefWriter_WriteClockOffset(local, 0, 100, 0));
        OK(OTF2_DefWriter_WriteClockOffset(local, 1000, 150, 0));
        OK(OTF2_Archive_CloseDefWriter(archive, local));
    }
    OTF2_IdMap_Free(regions);
    OK(OTF2_Archive_CloseDefFiles(archive));
    OTF2_GlobalDefWriter *global = define_machine(archive);
    define_process(global, 0);
    for (const measured_thread *thread = threads; thread < threads + THREADS; thread++)
        OK(OTF2_GlobalDefWriter_WriteLocation(global, global_id(thread), 0,
                                              OTF2_LOCATION_TYPE_CPU_THREAD, thread->events, 0));
    define_region(global, 0, "kernel");
    define_region(global, 1, "main");
    OK(OTF2_Archive_CloseGlobalDefWriter(archive, global));
}

static void score_p(const char *path)
{
    static const OTF2_FlushCallbacks flush = {before_flush, after_flush};
    OTF2_Archive *archive = measured_archive =
        OTF2_Archive_Open(path, "traces", OTF2_FILEMODE_WRITE, 1 << 20, OTF2_UNDEFINED_UINT64,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OK(OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL));
    OK(OTF2_Archive_SetCreator(archive, "Score-P"));
    measured_thread threads[THREADS] = {{.number = 0}, {.number = 1}, {.number = 2}};
    begin_thread(&threads[0]);
    OK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    OK(OTF2_Archive_OpenEvtFiles(archive));
    if (setting("REWINDS"))
        OK(OTF2_EvtWriter_StoreRewindPoint(threads[0].writer, 1));
    for (size_t i = 0; i < THREADS; i++) { /* in turn, so that libotf2 needs no locks */
        REQUIRE(pthread_create(&threads[i].thread, NULL, measure, &threads[i]) == 0);
        pthread_join(threads[i].thread, NULL);
    }
    printf("%u %u %lu\n", flushes_begun, flushes_ended, peak_mebibytes());
    REQUIRE(fflush(stdout) == 0);
    if (setting("KILLED") == 1)
        raise(SIGKILL);

    for (size_t i = 0; i < THREADS; i++) {
        if (setting("KILLED") == 2 && i == 2)
            raise(SIGKILL);
        OK(OTF2_EvtWriter_SetLocationID(threads[i].writer, global_id(&threads[i])));
    }
    for (size_t i = 0; i < THREADS; i++) {
        OK(OTF2_EvtWriter_GetNumberOfEvents(threads[i].writer, &threads[i].events));
        OK(OTF2_Archive_CloseEvtWriter(archive, threads[i].writer));
    }
    OK(OTF2_Archive_CloseEvtFiles(archive));
    define_measurement(threads);
    OK(OTF2_Archive_Close(archive));
}

/* lo2s has a location for each thread, processor and source of metrics, all open at once. It
 * records calling contexts, and always gets a marker writer, which it never closes. */

enum { SAMPLED_LOCATIONS = 300, CONTEXTS = 5, MEMBERS = 40 };

static void sample(OTF2_EvtWriter *writer, uint32_t location, uint32_t turn)
{
    const OTF2_TimeStamp time = 1000 * turn + location;
    OTF2_Type types[MEMBERS];
    OTF2_MetricValue values[MEMBERS];
    for (uint32_t i = 0; i < MEMBERS; i++) {
        types[i] = OTF2_TYPE_DOUBLE;
        values[i].floating_point = 0.25 * i * turn + location;
    }
    if (location % 10 == 0) {
        OK(OTF2_EvtWriter_Metric(writer, NULL, time, 0, MEMBERS, types, values));
        return;
    }
    OK(OTF2_EvtWriter_CallingContextEnter(writer, NULL, time, 0, 2));
    OK(OTF2_EvtWriter_CallingContextSample(writer, NULL, time + 1, (location + turn) % CONTEXTS, 2,
                                           0));
    OK(OTF2_EvtWriter_CallingContextLeave(writer, NULL, time + 2, 0));
}

static void define_samples(OTF2_Archive *archive)
{
    define_serial(archive, SAMPLED_LOCATIONS, "sampled");
    OTF2_GlobalDefWriter *global = OTF2_Archive_GetGlobalDefWriter(archive);
    for (uint32_t i = 0; i < CONTEXTS; i++)
        OK(OTF2_GlobalDefWriter_WriteCallingContext(global, i, 0,
                                                    OTF2_UNDEFINED_SOURCE_CODE_LOCATION, i - 1));
    OK(OTF2_GlobalDefWriter_WriteInterruptGenerator(
        global, 0, 0, OTF2_INTERRUPT_GENERATOR_MODE_COUNT, OTF2_BASE_DECIMAL, 0, 11010113));
    OTF2_MetricMemberRef members[MEMBERS];
    for (uint32_t i = 0; i < MEMBERS; i++)
        OK(OTF2_GlobalDefWriter_WriteMetricMember(
            global, members[i] = i, 0, 0, OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ACCUMULATED_START,
            OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, i, 0));
    OK(OTF2_GlobalDefWriter_WriteMetricClass(global, 0, MEMBERS, members, OTF2_METRIC_ASYNCHRONOUS,
                                             OTF2_RECORDER_KIND_ABSTRACT));
}

static void lo2s(const char *path)
{
    OTF2_Archive *archive =
        OTF2_Archive_Open(path, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    static const OTF2_FlushCallbacks flush = {always_flush, NULL};
    OK(OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL));
    OK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    OK(OTF2_Archive_OpenDefFiles(archive));
    OK(OTF2_Archive_OpenEvtFiles(archive));
    OK(OTF2_Archive_SetCreator(archive, "lo2s"));
    OK(OTF2_Archive_SetProperty(archive, "LO2S::COMMAND_LINE", "lo2s -- true", false));
    OTF2_MarkerWriter *markers = OTF2_Archive_GetMarkerWriter(archive);
    OK(OTF2_MarkerWriter_WriteDefMarker(markers, 0, "größe", "lost samples", OTF2_SEVERITY_HIGH));
    OK(OTF2_MarkerWriter_WriteDefMarker(markers, 1, "g", "", OTF2_SEVERITY_NONE));
    OK(OTF2_MarkerWriter_WriteMarker(markers, 5, 0, 1, OTF2_MARKER_SCOPE_GLOBAL,
                                     OTF2_UNDEFINED_UINT64, "start"));
    OK(OTF2_MarkerWriter_WriteMarker(markers, 1007, 30, 0, OTF2_MARKER_SCOPE_LOCATION, 7, "12"));
    OK(OTF2_MarkerWriter_WriteMarker(markers, 2000, 1, 0, OTF2_MARKER_SCOPE_SYSTEM_TREE_NODE, 0,
                                     "all"));

    for (uint32_t turn = 0; turn < 3; turn++)
        for (uint32_t i = 0; i < SAMPLED_LOCATIONS; i++)
            sample(OTF2_Archive_GetEvtWriter(archive, i), i, turn);
    OTF2_IdMap *contexts =
        OTF2_IdMap_CreateFromUint32Array(CONTEXTS, (uint32_t[]){0, 4, 3, 2, 1}, false);
    for (uint32_t i = 0; i < SAMPLED_LOCATIONS; i++) {
        OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(archive, i);
        OK(OTF2_DefWriter_WriteMappingTable(local, OTF2_MAPPING_CALLING_CONTEXT, contexts));
        OK(OTF2_Archive_CloseDefWriter(archive, local));
        OK(OTF2_Archive_CloseEvtWriter(archive, OTF2_Archive_GetEvtWriter(archive, i)));
    }
    OTF2_IdMap_Free(contexts);
    OK(OTF2_Archive_CloseEvtFiles(archive));
    OK(OTF2_Archive_CloseDefFiles(archive));
    define_samples(archive);
    OK(OTF2_Archive_Close(archive));
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {{"score_p", score_p}, {"lo2s", lo2s}};
    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
