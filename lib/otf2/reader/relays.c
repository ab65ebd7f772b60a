/* The functions of OTF2_Reader that pass a call on to one of its readers, or have nothing to do. */
#include "state.h"

#define REGISTER(name, kind)                                                                       \
    OTF2_ErrorCode OTF2_Reader_Register##name##Callbacks(OTF2_Reader *reader, OTF2_##kind *part,   \
                                                         const OTF2_##kind##Callbacks *callbacks,  \
                                                         void *data)                               \
    {                                                                                              \
        FORWARD_FOREIGN(OTF2_Reader_Register##name##Callbacks, reader, part, FOR_REAL(callbacks),  \
                        data);                                                                     \
        return part ? OTF2_##kind##_SetCallbacks(part, callbacks, data) : FAIL_NULL();             \
    }

#define READ_SOME(name, kind, read)                                                                \
    OTF2_ErrorCode OTF2_Reader_Read##name(OTF2_Reader *reader, OTF2_##kind *part, uint64_t most,   \
                                          uint64_t *count)                                         \
    {                                                                                              \
        FORWARD_FOREIGN(OTF2_Reader_Read##name, reader, part, most, count);                        \
        return part ? OTF2_##kind##_##read(part, most, count) : FAIL_NULL();                       \
    }

#define READ(name, kind, read)                                                                     \
    READ_SOME(name, kind, read)                                                                    \
    OTF2_ErrorCode OTF2_Reader_ReadAll##name(OTF2_Reader *reader, OTF2_##kind *part,               \
                                             uint64_t *count)                                      \
    {                                                                                              \
        FORWARD_FOREIGN(OTF2_Reader_ReadAll##name, reader, part, count);                           \
        return OTF2_Reader_Read##name(reader, part, UINT64_MAX, count);                            \
    }

REGISTER(Evt, EvtReader)
REGISTER(GlobalEvt, GlobalEvtReader)
REGISTER(Def, DefReader)
REGISTER(GlobalDef, GlobalDefReader)
REGISTER(Snap, SnapReader)
REGISTER(GlobalSnap, GlobalSnapReader)
REGISTER(Marker, MarkerReader)

READ(LocalEvents, EvtReader, ReadEvents)
READ(GlobalEvents, GlobalEvtReader, ReadEvents)
READ(LocalDefinitions, DefReader, ReadDefinitions)
READ(GlobalDefinitions, GlobalDefReader, ReadDefinitions)
READ(LocalSnapshots, SnapReader, ReadSnapshots)
READ(GlobalSnapshots, GlobalSnapReader, ReadSnapshots)
READ(Markers, MarkerReader, ReadMarkers)
READ_SOME(LocalEventsBackward, EvtReader, ReadEventsBackward)

OTF2_ErrorCode OTF2_Reader_ReadGlobalEvent(OTF2_Reader *reader, OTF2_GlobalEvtReader *part)
{
    FORWARD_FOREIGN(OTF2_Reader_ReadGlobalEvent, reader, part);
    return part ? OTF2_GlobalEvtReader_ReadEvent(part) : FAIL_NULL();
}

OTF2_ErrorCode OTF2_Reader_HasGlobalEvent(OTF2_Reader *reader, OTF2_GlobalEvtReader *part,
                                          int *flag)
{
    FORWARD_FOREIGN(OTF2_Reader_HasGlobalEvent, reader, part, flag);
    return part ? OTF2_GlobalEvtReader_HasEvent(part, flag) : FAIL_NULL();
}

#define CLOSE(kind, close, self)                                                                   \
    OTF2_ErrorCode OTF2_Reader_Close##kind(OTF2_Reader *reader, OTF2_##kind *part)                 \
    {                                                                                              \
        FORWARD_FOREIGN(OTF2_Reader_Close##kind, reader, part);                                    \
        if (part && (!is_ours(part) || (self)->owner != reader))                                   \
            return FAIL(OTF2_ERROR_INVALID_ARGUMENT, "%s: that belongs to another archive",        \
                        __func__);                                                                 \
        if (part)                                                                                  \
            close(self);                                                                           \
        return OTF2_SUCCESS;                                                                       \
    }

CLOSE(EvtReader, close_event_reader, part)
CLOSE(GlobalEvtReader, close_global_event_reader, part)
CLOSE(DefReader, close_record_reader, &part->records)
CLOSE(GlobalDefReader, close_record_reader, &part->records)
CLOSE(MarkerReader, close_record_reader, &part->records)

/* A file is open only while a chunk is read from it. */
#define NO_WORK(name)                                                                              \
    OTF2_ErrorCode name(OTF2_Reader *reader)                                                       \
    {                                                                                              \
        return is_ours(reader) ? OTF2_SUCCESS : CALL_REAL(name, reader);                           \
    }

NO_WORK(OTF2_Reader_OpenEvtFiles)
NO_WORK(OTF2_Reader_CloseEvtFiles)
NO_WORK(OTF2_Reader_OpenDefFiles)
NO_WORK(OTF2_Reader_CloseDefFiles)

/* As with OTF2's plain files, a location is selected by getting its reader. */
OTF2_ErrorCode OTF2_Reader_SelectLocation(OTF2_Reader *reader, OTF2_LocationRef location)
{
    FORWARD_FOREIGN(OTF2_Reader_SelectLocation, reader, location);
    return OTF2_SUCCESS;
}
