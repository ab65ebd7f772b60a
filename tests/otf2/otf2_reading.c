/* Reads an archive in many ways, good and bad, and prints every answer. libotf2 on an OTF2 archive
 * and the drop-in on its conversion must print the same. The archive has locations 0, 2 and 5. */
#define OTF2_IGNORE_ATTRIBUTE_DEPRECATED
#include "../support/otf2_common.h"

#include <inttypes.h>
#include <otf2/OTF2_Pthread_Locks.h>

static const OTF2_LocationRef locations[] = {5, 0, 2};

/* A callback's data. */
typedef struct listener {
    FILE *output;
    unsigned heard, interrupts_every;
    OTF2_EvtReader *jumper; /* seeks, from inside a callback */
} listener;

static OTF2_CallbackCode hear(listener *self, const char *kind, OTF2_LocationRef location,
                              OTF2_TimeStamp time, OTF2_AttributeList *list, uint64_t value)
{
    fprintf(self->output, "%s %" PRIu64 " at %" PRIu64 ": %" PRIu64, kind, location, time, value);
    /* What a callback does to the list must not show in later events. */
    if (OTF2_AttributeList_GetNumberOfElements(list) > 0) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue first;
        OK(OTF2_AttributeList_PopAttribute(list, &id, &type, &first));
        fprintf(self->output, " [%u %u %u] and %u", id, type, first.uint32,
                OTF2_AttributeList_GetNumberOfElements(list));
    }
    OK(OTF2_AttributeList_AddUint8(list, 99, 1));
    fputc('\n', self->output);
    if (self->jumper && self->heard % 50 == 7 && self->heard < 400)
        OK(OTF2_EvtReader_Seek(self->jumper, 2000 - 3 * self->heard));
    return ++self->heard % self->interrupts_every == 0 ? OTF2_CALLBACK_INTERRUPT
                                                       : OTF2_CALLBACK_SUCCESS;
}

#define LISTENERS(kind)                                                                            \
    static OTF2_CallbackCode global_##kind(OTF2_LocationRef location, OTF2_TimeStamp time,         \
                                           void *data, OTF2_AttributeList *list, uint32_t value)   \
    {                                                                                              \
        return hear(data, #kind, location, time, list, value);                                     \
    }                                                                                              \
    static OTF2_CallbackCode local_##kind(OTF2_LocationRef location, OTF2_TimeStamp time,          \
                                          uint64_t position, void *data, OTF2_AttributeList *list, \
                                          uint32_t value)                                          \
    {                                                                                              \
        fprintf(((listener *)data)->output, "%" PRIu64 ". ", position);                            \
        return global_##kind(location, time, data, list, value);                                   \
    }

/* Calling contexts and ThreadFork get no callbacks, and so arrive as these. */
LISTENERS(Enter)
LISTENERS(Leave)
LISTENERS(OmpFork)

static OTF2_ErrorCode stay_quiet(void *data, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)data, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    return code;
}

static OTF2_Reader *open_reader(const char *anchor)
{
    OTF2_Error_RegisterCallback(stay_quiet, NULL);
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    REQUIRE(reader);
    OK(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
    uint64_t count;
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    OK(OTF2_Reader_ReadGlobalDefinitions(reader, definitions, 3, &count));
    SHOW_NUMBER(count);
    OK(OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count));
    SHOW_NUMBER(count);
    OK(OTF2_Reader_CloseGlobalDefReader(reader, definitions));
    for (size_t i = 0; i < COUNT(locations); i++)
        OK(OTF2_Reader_SelectLocation(reader, locations[i]));
    OK(OTF2_Reader_OpenDefFiles(reader));
    OK(OTF2_Reader_OpenEvtFiles(reader));
    return reader;
}

static void read_local_definitions(OTF2_Reader *reader, OTF2_LocationRef location)
{
    uint64_t count;
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, location);
    OK(OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count));
    SHOW_NUMBER(count);
    OK(OTF2_Reader_CloseDefReader(reader, definitions));
}

static OTF2_EvtReader *listen_to(OTF2_Reader *reader, OTF2_LocationRef location, listener *data)
{
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OK(OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, local_Enter));
    OK(OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, local_Leave));
    OK(OTF2_EvtReaderCallbacks_SetOmpForkCallback(callbacks, local_OmpFork));
    OK(OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, data));
    OTF2_EvtReaderCallbacks_Clear(callbacks); /* the reader has a copy */
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return events;
}

static uint64_t read_some(OTF2_EvtReader *events, uint64_t most)
{
    uint64_t count, position;
    SHOW(OTF2_EvtReader_ReadEvents(events, most, &count));
    OK(OTF2_EvtReader_GetPos(events, &position));
    SHOW_NUMBER(count);
    SHOW_NUMBER(position);
    return count;
}

static void in_pieces(const char *anchor)
{
    OTF2_Reader *reader = open_reader(anchor);
    listener data = {stdout, 0, 101, NULL};
    OTF2_EvtReader *events = listen_to(reader, 5, &data);
    read_some(events, 0);
    read_some(events, 20);
    read_local_definitions(reader, 5); /* tables and offsets apply only from here on */
    for (unsigned turn = 0; read_some(events, 170) == 170 || data.heard % 101 == 0; turn++) {
        OK(OTF2_EvtReader_ApplyMappingTables(events, turn % 2));
        OK(OTF2_EvtReader_ApplyClockOffsets(events, turn % 3));
    }
    OK(OTF2_Reader_CloseEvtReader(reader, events));
    read_some(listen_to(reader, 5, &data), 3);
    SHOW_NUMBER(OTF2_Reader_GetEvtReader(reader, 1) == NULL);
    OK(OTF2_Reader_Close(reader));
}

static void seeking(const char *anchor)
{
    OTF2_Reader *reader = open_reader(anchor);
    listener data = {stdout, 0, UINT32_MAX, NULL};
    read_local_definitions(reader, 2);
    OTF2_EvtReader *events = listen_to(reader, 2, &data);
    for (uint64_t position = 1, turn = 0; turn < 40; turn++) {
        SHOW(OTF2_EvtReader_Seek(events, position));
        read_some(events, 6);
        position = position * 37 % 2903 + 1;
    }
    data = (listener){stdout, 0, UINT32_MAX, events};
    read_some(events, 900);
    SHOW(OTF2_EvtReader_Seek(events, 1u << 30));
    OK(OTF2_Reader_Close(reader));
}

static OTF2_GlobalEvtReader *listen_to_all(OTF2_Reader *reader, listener *data)
{
    OTF2_GlobalEvtReader *events = OTF2_Reader_GetGlobalEvtReader(reader);
    OTF2_GlobalEvtReaderCallbacks *callbacks = OTF2_GlobalEvtReaderCallbacks_New();
    OK(OTF2_GlobalEvtReaderCallbacks_SetEnterCallback(callbacks, global_Enter));
    OK(OTF2_GlobalEvtReaderCallbacks_SetLeaveCallback(callbacks, global_Leave));
    OK(OTF2_GlobalEvtReaderCallbacks_SetOmpForkCallback(callbacks, global_OmpFork));
    OK(OTF2_Reader_RegisterGlobalEvtCallbacks(reader, events, callbacks, data));
    OTF2_GlobalEvtReaderCallbacks_Delete(callbacks);
    return events;
}

/* One location goes without its tables, and one starts late. A second round takes only two. */
static void merged(const char *anchor)
{
    OTF2_Reader *reader = open_reader(anchor);
    listener data = {stdout, 0, 777, NULL};
    SHOW_NUMBER(OTF2_Reader_GetGlobalEvtReader(reader) == NULL);
    read_local_definitions(reader, 5);
    read_local_definitions(reader, 2);
    OK(OTF2_EvtReader_ApplyMappingTables(OTF2_Reader_GetEvtReader(reader, 5), false));
    OK(OTF2_EvtReader_Seek(OTF2_Reader_GetEvtReader(reader, 2), 1234));
    REQUIRE(OTF2_Reader_GetEvtReader(reader, 0));
    for (int round = 0; round < 2; round++) {
        OTF2_GlobalEvtReader *events = listen_to_all(reader, &data);
        uint64_t count;
        for (int more = 1; more;) {
            SHOW(OTF2_Reader_ReadGlobalEvent(reader, events));
            SHOW(OTF2_Reader_ReadGlobalEvents(reader, events, 500, &count));
            SHOW_NUMBER(count);
            OK(OTF2_Reader_HasGlobalEvent(reader, events, &more));
        }
        SHOW(OTF2_Reader_ReadGlobalEvent(reader, events));
        OK(OTF2_Reader_CloseGlobalEvtReader(reader, events));
        REQUIRE(OTF2_Reader_GetEvtReader(reader, 2) && OTF2_Reader_GetEvtReader(reader, 5));
    }
    OK(OTF2_Reader_Close(reader));
}

/* Each location with a local reader, and then each with a global one. */
static void one_by_one(const char *anchor)
{
    OTF2_Reader *reader = open_reader(anchor);
    uint64_t count;
    for (size_t i = 0; i < COUNT(locations); i++) {
        OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, locations[i]);
        SHOW(OTF2_Reader_ReadAllLocalEvents(reader, events, &count));
        OK(OTF2_Reader_CloseEvtReader(reader, events));
    }
    for (size_t i = 0; i < COUNT(locations); i++) {
        REQUIRE(OTF2_Reader_GetEvtReader(reader, locations[i]));
        OTF2_GlobalEvtReader *events = OTF2_Reader_GetGlobalEvtReader(reader);
        SHOW(OTF2_Reader_ReadAllGlobalEvents(reader, events, &count));
        OK(OTF2_Reader_CloseGlobalEvtReader(reader, events));
    }
    OK(OTF2_Reader_Close(reader));
}

typedef struct worker {
    pthread_t thread;
    OTF2_Reader *reader;
    OTF2_LocationRef location;
    char *text;
} worker;

static void *read_apart(void *context)
{
    worker *self = context;
    size_t size;
    listener data = {open_memstream(&self->text, &size), 0, UINT32_MAX, NULL};
    OTF2_EvtReader *events = listen_to(self->reader, self->location, &data);
    for (uint64_t count = 7; count == 7;)
        OK(OTF2_Reader_ReadLocalEvents(self->reader, events, 7, &count));
    OK(OTF2_Reader_CloseEvtReader(self->reader, events));
    REQUIRE(fclose(data.output) == 0);
    return NULL;
}

static void on_threads(const char *anchor)
{
    OTF2_Reader *reader = open_reader(anchor);
    OK(OTF2_Pthread_Reader_SetLockingCallbacks(reader, NULL));
    worker workers[COUNT(locations)];
    for (size_t i = 0; i < COUNT(workers); i++)
        read_local_definitions(reader, locations[i]);
    for (size_t i = 0; i < COUNT(workers); i++) {
        workers[i] = (worker){.reader = reader, .location = locations[i]};
        REQUIRE(pthread_create(&workers[i].thread, NULL, read_apart, &workers[i]) == 0);
    }
    for (size_t i = 0; i < COUNT(workers); i++) {
        pthread_join(workers[i].thread, NULL);
        fputs(workers[i].text, stdout);
        free(workers[i].text);
    }
    OK(OTF2_Reader_Close(reader));
}

static void settings(const char *anchor)
{
    OTF2_Reader *reader = open_reader(anchor);
    static const char *const names[] = {"MY::YES", "MY::NO", "MY::TEXT", "my::yes", "creator"};
    for (size_t i = 0; i < COUNT(names); i++) {
        bool truth = i == 1;
        SHOW(OTF2_Reader_GetBoolProperty(reader, names[i], &truth));
        SHOW_NUMBER(truth);
    }
    bool is_primary = false;
    SHOW(OTF2_Reader_IsPrimary(reader, &is_primary));
    SHOW_NUMBER(is_primary);
    SHOW(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
    OTF2_Boolean hint = OTF2_TRUE;
    SHOW(OTF2_Reader_SetHint(reader, 77, &hint));
    SHOW(OTF2_Reader_GetNumberOfLocations(reader, NULL));
    SHOW(OTF2_Reader_RegisterEvtCallbacks(reader, OTF2_Reader_GetEvtReader(reader, 0), NULL, NULL));
    SHOW(OTF2_Reader_RegisterDefCallbacks(reader, NULL, NULL, NULL));
    SHOW(OTF2_Reader_CloseEvtReader(reader, NULL));
    SHOW(OTF2_Reader_Close(NULL));
    SHOW_NUMBER(OTF2_Reader_Open(NULL) == NULL);
    SHOW_NUMBER(OTF2_Reader_Open("nowhere/traces.otf2") == NULL);
    OK(OTF2_Reader_Close(reader));
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {{"in_pieces", in_pieces},   {"seeking", seeking},
                                         {"merged", merged},         {"one_by_one", one_by_one},
                                         {"on_threads", on_threads}, {"settings", settings}};
    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
