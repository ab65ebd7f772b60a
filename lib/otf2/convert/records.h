/* Records in tarc's general form, from libotf2's reader callbacks and into its typed writers.
 * generate.py makes the part that differs from kind to kind. */
#ifndef TARC_OTF2_CONVERT_RECORDS_H
#define TARC_OTF2_CONVERT_RECORDS_H

#include "otf2/convert/recent.h"

/* The user data of the reader callbacks. A record is valid only during the call that takes it. */
typedef struct otf2_sink {
    void *context;
    tarc_status (*take_event)(void *context, const tarc_event *event);
    tarc_status (*take_definition)(void *context, const tarc_definition *definition);

    otf2_walk *file;    /* of the events, unless only libotf2 can read it */
    tarc_status status; /* a failure stops the reading */
    uint64_t unknown;   /* records of a newer OTF2, skipped */
    uint64_t oversized; /* records past one of tarc's limits, skipped */

    tarc_attribute attributes[TARC_MAX_ATTRIBUTES];
} otf2_sink;

/* Callbacks for every kind, which feed a sink. NULL without memory. */
OTF2_EvtReaderCallbacks *otf2_event_callbacks(void);
OTF2_GlobalDefReaderCallbacks *otf2_global_callbacks(void);
OTF2_DefReaderCallbacks *otf2_local_callbacks(void);
OTF2_MarkerReaderCallbacks *otf2_marker_callbacks(void);

/* Whether this libotf2 has a function for an event of one of OTF2's kinds. */
bool otf2_can_write(uint32_t kind);

/* The event's own attributes are ignored: add them to the list first. */
OTF2_ErrorCode otf2_write_event(OTF2_EvtWriter *writer, OTF2_AttributeList *list,
                                const tarc_event *record);
OTF2_ErrorCode otf2_write_global(OTF2_GlobalDefWriter *writer, const tarc_definition *record);
OTF2_ErrorCode otf2_write_local(OTF2_DefWriter *writer, const tarc_definition *record);
OTF2_ErrorCode otf2_write_marker(OTF2_MarkerWriter *writer, const tarc_definition *record);

/* What the generated code calls. */
OTF2_CallbackCode sink_event(otf2_sink *sink, tarc_event *event, const OTF2_AttributeList *list);
OTF2_CallbackCode sink_definition(otf2_sink *sink, const tarc_definition *definition);
OTF2_CallbackCode sink_lacks_memory(otf2_sink *sink);
OTF2_CallbackCode on_mapping_table(void *sink, OTF2_MappingType type, const OTF2_IdMap *map);
OTF2_CallbackCode on_unknown(void *sink);
OTF2_CallbackCode on_unknown_event(OTF2_LocationRef location, OTF2_TimeStamp time,
                                   uint64_t position, void *sink, OTF2_AttributeList *list);
OTF2_ErrorCode write_mapping_table(OTF2_DefWriter *writer, const tarc_definition *record);

#endif
