/* read_otf2 ANCHOR [LOCATION]: reads one location, or all in time order. Only Enter and Leave, of
 * regions and of calling contexts, have callbacks, which spares libotf2 the calls for the other
 * kinds. */
#include "measure.h"

#include <otf2/otf2.h>
#include <stdlib.h>

static uint64_t checksum;
static uint64_t *locations;
static size_t location_count;

static void check(OTF2_ErrorCode code)
{
    if (code != OTF2_SUCCESS)
        errx(1, "libotf2: %s", OTF2_Error_GetDescription(code));
}

static OTF2_CallbackCode on_region(OTF2_LocationRef location, OTF2_TimeStamp time, void *context,
                                   OTF2_AttributeList *attributes, OTF2_RegionRef region)
{
    (void)location, (void)context, (void)attributes;
    checksum += time ^ region;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_own_region(OTF2_LocationRef location, OTF2_TimeStamp time,
                                       uint64_t position, void *context,
                                       OTF2_AttributeList *attributes, OTF2_RegionRef region)
{
    (void)position;
    return on_region(location, time, context, attributes, region);
}

static OTF2_CallbackCode on_context(OTF2_LocationRef location, OTF2_TimeStamp time, void *context,
                                    OTF2_AttributeList *attributes, OTF2_CallingContextRef id,
                                    uint32_t distance)
{
    (void)distance;
    return on_region(location, time, context, attributes, id);
}

static OTF2_CallbackCode on_own_context(OTF2_LocationRef location, OTF2_TimeStamp time,
                                        uint64_t position, void *context,
                                        OTF2_AttributeList *attributes, OTF2_CallingContextRef id,
                                        uint32_t distance)
{
    (void)position, (void)distance;
    return on_region(location, time, context, attributes, id);
}

static OTF2_CallbackCode on_location(void *capacity, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    (void)name, (void)type, (void)events, (void)group;
    if (location_count == *(uint64_t *)capacity)
        return OTF2_CALLBACK_INTERRUPT;
    locations[location_count++] = id;
    return OTF2_CALLBACK_SUCCESS;
}

static void read_definitions(OTF2_Reader *reader)
{
    uint64_t capacity, count;
    check(OTF2_Reader_GetNumberOfLocations(reader, &capacity));
    locations = calloc(capacity + 1, sizeof *locations);
    if (!locations)
        err(1, "locations");
    OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    check(OTF2_Reader_RegisterGlobalDefCallbacks(reader, file, callbacks, &capacity));
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    check(OTF2_Reader_ReadAllGlobalDefinitions(reader, file, &count));
}

static void open_locations(OTF2_Reader *reader)
{
    for (size_t i = 0; i < location_count; i++)
        check(OTF2_Reader_SelectLocation(reader, locations[i]));
    check(OTF2_Reader_OpenDefFiles(reader));
    check(OTF2_Reader_OpenEvtFiles(reader));
    for (size_t i = 0; i < location_count; i++) {
        uint64_t count;
        OTF2_DefReader *file = OTF2_Reader_GetDefReader(reader, locations[i]);
        check(OTF2_Reader_ReadAllLocalDefinitions(reader, file, &count));
        check(OTF2_Reader_CloseDefReader(reader, file));
        OTF2_Reader_GetEvtReader(reader, locations[i]);
    }
}

static uint64_t read_one(OTF2_Reader *reader)
{
    uint64_t events;
    OTF2_EvtReader *file = OTF2_Reader_GetEvtReader(reader, locations[0]);
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_own_region);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_own_region);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_own_context);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_own_region);
    check(OTF2_Reader_RegisterEvtCallbacks(reader, file, callbacks, NULL));
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    check(OTF2_Reader_ReadAllLocalEvents(reader, file, &events));
    return events;
}

static uint64_t read_all(OTF2_Reader *reader)
{
    uint64_t events;
    OTF2_GlobalEvtReader *merged = OTF2_Reader_GetGlobalEvtReader(reader);
    OTF2_GlobalEvtReaderCallbacks *callbacks = OTF2_GlobalEvtReaderCallbacks_New();
    OTF2_GlobalEvtReaderCallbacks_SetEnterCallback(callbacks, on_region);
    OTF2_GlobalEvtReaderCallbacks_SetLeaveCallback(callbacks, on_region);
    OTF2_GlobalEvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context);
    OTF2_GlobalEvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_region);
    check(OTF2_Reader_RegisterGlobalEvtCallbacks(reader, merged, callbacks, NULL));
    OTF2_GlobalEvtReaderCallbacks_Delete(callbacks);
    check(OTF2_Reader_ReadAllGlobalEvents(reader, merged, &events));
    return events;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: read_otf2 ANCHOR [LOCATION]");
    measure_start();
    OTF2_Reader *reader = OTF2_Reader_Open(argv[1]);
    check(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
    read_definitions(reader);
    if (argc > 2) {
        locations[0] = strtoull(argv[2], NULL, 10);
        location_count = 1;
    }
    open_locations(reader);
    uint64_t events = argc > 2 ? read_one(reader) : read_all(reader);
    check(OTF2_Reader_Close(reader));
    measure_stop(events);
    print_figure("checksum", checksum);
    return 0;
}
