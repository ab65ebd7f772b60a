/* Copies the Enter events and mapping tables of location 0, as a filter tool would: it hands the
 * reader's own attribute lists and id maps to a writer.
 *
 *   otf2_filter ANCHOR PATH */
#include "../support/otf2_common.h"

static OTF2_CallbackCode copy_enter(OTF2_LocationRef location, OTF2_TimeStamp time,
                                    uint64_t position, void *writer, OTF2_AttributeList *list,
                                    OTF2_RegionRef region)
{
    (void)location, (void)position;
    OK(OTF2_AttributeList_AddInt8(list, 2, -1));
    OK(OTF2_EvtWriter_Enter(writer, list, time, region));
    REQUIRE(OTF2_AttributeList_GetNumberOfElements(list) == 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode copy_mapping(void *writer, OTF2_MappingType type, const OTF2_IdMap *map)
{
    OK(OTF2_DefWriter_WriteMappingTable(writer, type, map));
    return OTF2_CALLBACK_SUCCESS;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    OTF2_Reader *reader = OTF2_Reader_Open(argv[1]);
    OK(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
    OK(OTF2_Reader_SelectLocation(reader, 0));
    OK(OTF2_Reader_OpenDefFiles(reader));
    OK(OTF2_Reader_OpenEvtFiles(reader));
    OTF2_Archive *archive = open_serial(argv[2], "traces");
    define_serial(archive, 1, "work");
    uint64_t count;

    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, 0);
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, 0);
    OTF2_DefReaderCallbacks *on_definition = OTF2_DefReaderCallbacks_New();
    OK(OTF2_DefReaderCallbacks_SetMappingTableCallback(on_definition, copy_mapping));
    OK(OTF2_Reader_RegisterDefCallbacks(reader, definitions, on_definition,
                                        OTF2_Archive_GetDefWriter(archive, 0)));
    OK(OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count));
    OTF2_DefReaderCallbacks_Delete(on_definition);

    OTF2_EvtReaderCallbacks *on_event = OTF2_EvtReaderCallbacks_New();
    OK(OTF2_EvtReaderCallbacks_SetEnterCallback(on_event, copy_enter));
    OK(OTF2_Reader_RegisterEvtCallbacks(reader, events, on_event,
                                        OTF2_Archive_GetEvtWriter(archive, 0)));
    OK(OTF2_Reader_ReadAllLocalEvents(reader, events, &count));
    OTF2_EvtReaderCallbacks_Delete(on_event);

    OK(OTF2_Reader_Close(reader));
    OK(OTF2_Archive_Close(archive));
    return 0;
}
