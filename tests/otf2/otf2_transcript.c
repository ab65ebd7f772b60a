/* Makes calls, good and bad, and prints every answer. libotf2 and the drop-in must print the same,
 * and write the same archive. */
#define OTF2_IGNORE_ATTRIBUTE_DEPRECATED
#include "../support/otf2_common.h"

#include <inttypes.h>
#include <otf2/OTF2_EventSizeEstimator.h>
#include <otf2/OTF2_Pthread_Locks.h>

static uint32_t below(uint32_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % limit;
}

static OTF2_ErrorCode stay_quiet(void *data, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    ++*(unsigned *)data;
    return code;
}

static void change_list(OTF2_AttributeList *list)
{
    OTF2_AttributeRef id = below(24);
    OTF2_Type type = 0;
    OTF2_AttributeValue value = {0};
    switch (below(9)) {
    case 0:
        SHOW(OTF2_AttributeList_RemoveAttribute(list, id));
        break;
    case 1:
        SHOW(OTF2_AttributeList_PopAttribute(list, &id, &type, &value));
        break;
    case 2:
        SHOW(OTF2_AttributeList_GetAttributeByIndex(list, below(12), &id, &type, &value));
        break;
    case 3:
        SHOW(OTF2_AttributeList_GetAttributeByID(list, id, &type, &value));
        break;
    case 4:
        if (below(20) == 0)
            SHOW(OTF2_AttributeList_RemoveAllAttributes(list));
        break;
    default:
        SHOW(OTF2_AttributeList_AddInt16(list, id, (int16_t)(below(200) - 100)));
    }
    printf("%u %u %d %d %u\n", id, type, value.int16,
           OTF2_AttributeList_TestAttributeByID(list, id),
           OTF2_AttributeList_GetNumberOfElements(list));
}

#define ADD_AND_GET(suffix, member, example)                                                       \
    OK(OTF2_AttributeList_Add##suffix(list, ++id, example));                                       \
    OK(OTF2_AttributeList_Get##suffix(list, id, &value.member));                                   \
    REQUIRE(value.member == (example));                                                            \
    SHOW(OTF2_AttributeList_Get##suffix(list, 1, &value.member));                                  \
    OK(OTF2_AttributeList_GetAttributeByID(list, id, &type, &value));                              \
    SHOW_NUMBER(type)

static void add_every_type(OTF2_AttributeList *list)
{
    OTF2_AttributeRef id = 0;
    OTF2_AttributeValue value;
    OTF2_Type type;
    ADD_AND_GET(Uint8, uint8, 200);
    ADD_AND_GET(Uint16, uint16, 60000);
    ADD_AND_GET(Uint32, uint32, 4000000000);
    ADD_AND_GET(Uint64, uint64, UINT64_MAX - 1);
    ADD_AND_GET(Int8, int8, -100);
    ADD_AND_GET(Int16, int16, -30000);
    ADD_AND_GET(Int32, int32, -2000000000);
    ADD_AND_GET(Int64, int64, INT64_MIN);
    ADD_AND_GET(Float, float32, -1.5f);
    ADD_AND_GET(Double, float64, 1e300);
    ADD_AND_GET(StringRef, stringRef, 0);
    ADD_AND_GET(AttributeRef, attributeRef, 1);
    ADD_AND_GET(LocationRef, locationRef, UINT64_C(1) << 40);
    ADD_AND_GET(RegionRef, regionRef, 0);
    ADD_AND_GET(GroupRef, groupRef, 2);
    ADD_AND_GET(MetricRef, metricRef, 3);
    ADD_AND_GET(CommRef, commRef, 4);
    ADD_AND_GET(ParameterRef, parameterRef, 5);
    ADD_AND_GET(RmaWinRef, rmaWinRef, 6);
    ADD_AND_GET(SourceCodeLocationRef, sourceCodeLocationRef, 7);
    ADD_AND_GET(CallingContextRef, callingContextRef, 8);
    ADD_AND_GET(InterruptGeneratorRef, interruptGeneratorRef, 9);
    ADD_AND_GET(IoFileRef, ioFileRef, 10);
    ADD_AND_GET(IoHandleRef, ioHandleRef, 11);
    ADD_AND_GET(LocationGroupRef, locationGroupRef, 0);
}

static void attributes(const char *path)
{
    (void)path;
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    for (int i = 0; i < 3000; i++)
        change_list(list);
    OK(OTF2_AttributeList_RemoveAllAttributes(list));
    add_every_type(list);
    SHOW(OTF2_AttributeList_GetUint8(list, 1, NULL));
    SHOW(OTF2_AttributeList_AddUint8(NULL, 1, 1));

    OTF2_EventSizeEstimator *estimator = OTF2_EventSizeEstimator_New();
    SHOW_NUMBER(OTF2_EventSizeEstimator_GetSizeOfAttributeList(estimator, list));
    OK(OTF2_EventSizeEstimator_Delete(estimator));
    SHOW(OTF2_AttributeList_Delete(list));
    SHOW(OTF2_AttributeList_Delete(NULL));
}

static void show_pair(uint64_t local, uint64_t global, void *data)
{
    (void)data;
    printf(" %" PRIu64 ">%" PRIu64, local, global);
}

static void show_and_free_map(OTF2_IdMap *map)
{
    uint64_t size = 0, global = 0;
    OTF2_IdMapMode mode = 9;
    SHOW(OTF2_IdMap_GetSize(map, &size));
    SHOW(OTF2_IdMap_GetMode(map, &mode));
    SHOW(OTF2_IdMap_Traverse(map, show_pair, NULL));
    SHOW(OTF2_IdMap_GetGlobalId(map, below(12), &global));
    printf("%" PRIu64 " %u %" PRIu64 "\n", size, mode, global);
    SHOW(OTF2_IdMap_GetGlobalIdSave(map, below(12), &global));
    SHOW_NUMBER(global);
    SHOW(OTF2_IdMap_Clear(map));
    SHOW(OTF2_IdMap_Traverse(map, show_pair, NULL));
    OTF2_IdMap_Free(map);
}

static void id_maps(const char *path)
{
    (void)path;
    for (int round = 0; round < 300; round++) {
        uint64_t wide[8];
        uint32_t narrow[8], length = below(9);
        for (uint32_t i = 0; i < length; i++)
            wide[i] = narrow[i] = below(3) ? i : below(5) - 1;
        show_and_free_map(OTF2_IdMap_CreateFromUint64Array(length, wide, below(2)));
        show_and_free_map(OTF2_IdMap_CreateFromUint32Array(length, narrow, below(2)));

        OTF2_IdMapMode mode = (OTF2_IdMapMode)below(3);
        OTF2_IdMap *map = OTF2_IdMap_Create(mode, below(4));
        for (uint32_t i = 0; i < 40; i++)
            SHOW(OTF2_IdMap_AddIdPair(map, below(i + 1), i));
        show_and_free_map(map);
    }
}

static void errors(const char *path)
{
    (void)path;
    for (int code = OTF2_DEPRECATED - 1; code <= OTF2_ERROR_HINT_INVALID_VALUE + 1; code++)
        printf("%s: %s\n", OTF2_Error_GetName(code), OTF2_Error_GetDescription(code));
    unsigned calls = 0;
    SHOW_NUMBER(OTF2_Error_RegisterCallback(stay_quiet, &calls) == stay_quiet);
    SHOW_NUMBER(OTF2_IdMap_Create(OTF2_ID_MAP_DENSE, 0) == NULL);
    SHOW_NUMBER(calls);
}

static void show_text(OTF2_ErrorCode code, char **text)
{
    printf("%s %s\n", OTF2_Error_GetName(code), code == OTF2_SUCCESS ? *text : "");
    if (code == OTF2_SUCCESS)
        free(*text);
}

static void show_properties(OTF2_Archive *archive)
{
    uint32_t count;
    char **names, *text;
    OK(OTF2_Archive_GetPropertyNames(archive, &count, &names));
    for (uint32_t i = 0; i < count; i++) {
        printf("%s: ", names[i]);
        show_text(OTF2_Archive_GetProperty(archive, names[i], &text), &text);
    }
    free(names);
    show_text(OTF2_Archive_GetProperty(archive, "A::GONE", &text), &text);
    show_text(OTF2_Archive_GetProperty(archive, "creator", &text), &text);
    show_text(OTF2_Archive_GetCreator(archive, &text), &text);
    show_text(OTF2_Archive_GetMachineName(archive, &text), &text);
    show_text(OTF2_Archive_GetDescription(archive, &text), &text);
}

static void show_settings(OTF2_Archive *archive)
{
    uint64_t events, definitions, locations;
    uint8_t major, minor, bugfix, substrate, compression;
    bool primary, master;
    OK(OTF2_Archive_GetChunkSize(archive, &events, &definitions));
    OK(OTF2_Archive_GetFileSubstrate(archive, &substrate));
    OK(OTF2_Archive_GetCompression(archive, &compression));
    OK(OTF2_Archive_GetVersion(archive, &major, &minor, &bugfix));
    OK(OTF2_Archive_IsPrimary(archive, &primary));
    OK(OTF2_Archive_IsMaster(archive, &master));
    printf("%" PRIu64 " %" PRIu64 " %u %u %u.%u.%u %d %d\n", events, definitions, substrate,
           compression, major, minor, bugfix, primary, master);
    OK(OTF2_Archive_GetNumberOfGlobalDefinitions(archive, &definitions));
    OK(OTF2_Archive_GetNumberOfLocations(archive, &locations));
    printf("%" PRIu64 " %" PRIu64 "\n", definitions, locations);
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    OK(OTF2_GlobalDefWriter_GetNumberOfDefinitions(writer, &definitions));
    OK(OTF2_GlobalDefWriter_GetNumberOfLocations(writer, &locations));
    printf("%" PRIu64 " %" PRIu64 "\n", definitions, locations);
}

static void close_with_one_location(OTF2_Archive *archive)
{
    define_serial(archive, 1, "work");
    REQUIRE(OTF2_Archive_GetDefWriter(archive, 0));
    show_settings(archive);
    SHOW(OTF2_Archive_Close(archive));
}

static void properties(const char *path)
{
    OTF2_Archive *archive = begin_archive(path, "traces");
    bool primary;
    show_properties(archive);
    SHOW(OTF2_Archive_IsPrimary(archive, &primary));
    SHOW(OTF2_Archive_SetMachineName(archive, "set early"));
    SHOW(OTF2_Archive_SetProperty(archive, "early::bird", "1", false));
    SHOW(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    SHOW(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    SHOW(OTF2_Pthread_Archive_SetLockingCallbacks(archive, NULL));
    SHOW(OTF2_Archive_SetCreator(archive, "set late"));
    SHOW(OTF2_Archive_SetDescription(archive, "two\nlines"));
    SHOW(OTF2_Archive_SetDescription(archive, NULL));
    const char *names[] = {"",       "ONE", "A::",       "::B",    "A:::B",
                           "A::B C", "A:B", "a::b::c_1", "A::GONE"};
    for (size_t i = 0; i < COUNT(names); i++)
        SHOW(OTF2_Archive_SetProperty(archive, names[i], "first", false));
    SHOW(OTF2_Archive_SetProperty(archive, "A::B::C_1", "refused", false));
    SHOW(OTF2_Archive_SetBoolProperty(archive, "Early::Bird", false, true));
    SHOW(OTF2_Archive_SetProperty(archive, "A::GONE", "", false));
    show_properties(archive);
    REQUIRE(OTF2_Archive_GetEvtWriter(archive, 0));
    close_with_one_location(archive);
}

static void write_some_event(OTF2_EvtWriter *writer, OTF2_AttributeList *list, uint64_t time)
{
    const OTF2_Type types[] = {OTF2_TYPE_UINT64, OTF2_TYPE_INT64};
    const OTF2_MetricValue values[] = {{.unsigned_int = time}, {.signed_int = -1}};
    if (below(3) == 0)
        OK(OTF2_AttributeList_AddInt8(list, 0, -5));
    if (below(4) == 0)
        OK(OTF2_EvtWriter_Metric(writer, list, time, 0, 2, types, values));
    else
        OK(OTF2_EvtWriter_Enter(writer, list, time, 0));
    REQUIRE(OTF2_AttributeList_GetNumberOfElements(list) == 0);
}

/* Points are a stack here, since OTF2 leaves those after the target of a rewind dangling. */
static void rewinds(const char *path)
{
    OTF2_Archive *archive = open_serial(path, "traces");
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    SHOW(OTF2_EvtWriter_Rewind(writer, 7));
    SHOW(OTF2_EvtWriter_ClearRewindPoint(writer, 7));
    uint32_t oldest = 0, next = 0;
    for (uint64_t time = 1, count; time < 5000; time++) {
        uint32_t action = below(30);
        if (action < 3) {
            OK(OTF2_EvtWriter_StoreRewindPoint(writer,
                                               action == 0 && oldest < next ? next - 1 : next++));
        } else if (action < 5 && oldest < next) {
            OK(OTF2_EvtWriter_ClearRewindPoint(writer, action == 3 ? oldest++ : --next));
        } else if (action == 5 && oldest < next) {
            OK(OTF2_EvtWriter_Rewind(writer, next - 1));
        } else {
            write_some_event(writer, list, time);
        }
        OK(OTF2_EvtWriter_GetNumberOfEvents(writer, &count));
        SHOW_NUMBER(count);
    }
    OK(OTF2_AttributeList_Delete(list));
    close_with_one_location(archive);
}

static OTF2_FlushType show_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                 void *writer, bool final)
{
    printf("%s: flush of %u at %" PRIu64 ", final %d\n", (char *)data, type, location, final);
    if (type == OTF2_FILETYPE_EVENTS) {
        void *user_data;
        OK(OTF2_EvtWriter_GetUserData(writer, &user_data));
        printf("user data: %s\n", (char *)user_data);
    }
    return OTF2_FLUSH;
}

/* As Score-P does it: events first, and the rank and the location only after MPI has started. */
static void late_identity(const char *path)
{
    static const OTF2_FlushCallbacks flush = {show_flush, NULL};
    OTF2_Archive *archive = begin_archive(path, "traces");
    OK(OTF2_Archive_SetFlushCallbacks(archive, &flush, "flush data"));
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, OTF2_UNDEFINED_LOCATION);
    OK(OTF2_EvtWriter_SetUserData(writer, "main thread"));
    OK(OTF2_EvtWriter_Enter(writer, NULL, 1, 0));
    OK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    OK(OTF2_EvtWriter_Leave(writer, NULL, 2, 0));
    SHOW(OTF2_EvtWriter_SetLocationID(writer, OTF2_UNDEFINED_LOCATION));
    SHOW(OTF2_EvtWriter_SetLocationID(writer, 0));
    SHOW(OTF2_EvtWriter_SetLocationID(writer, 0));
    SHOW(OTF2_EvtWriter_SetLocationID(writer, 1));
    OTF2_LocationRef location;
    OK(OTF2_EvtWriter_GetLocationID(writer, &location));
    SHOW_NUMBER(location);
    SHOW_NUMBER(OTF2_Archive_GetEvtWriter(archive, 0) == writer);
    OK(OTF2_EvtWriter_Enter(writer, NULL, 3, 0));
    SHOW(OTF2_Archive_CloseEvtWriter(archive, writer));
    SHOW(OTF2_Archive_CloseEvtWriter(archive, NULL));
    SHOW(OTF2_EvtWriter_Enter(NULL, NULL, 4, 0));
    OK(OTF2_DefWriter_GetLocationID(OTF2_Archive_GetDefWriter(archive, 0), &location));
    SHOW_NUMBER(location);
    close_with_one_location(archive);
}

int main(int argc, char **argv)
{
    static unsigned reports;
    OTF2_Error_RegisterCallback(stay_quiet, &reports);
    const scenario scenarios[] = {{"attributes", attributes}, {"id_maps", id_maps},
                                  {"errors", errors},         {"properties", properties},
                                  {"rewinds", rewinds},       {"late_identity", late_identity}};
    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
