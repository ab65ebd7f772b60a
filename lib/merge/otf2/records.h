/* Records in tarc's general form, from libotf2's reader callbacks and into its typed writers.
 * generate.py makes the part that differs from kind to kind. */
#ifndef TARC_MERGE_OTF2_RECORDS_H
#define TARC_MERGE_OTF2_RECORDS_H

#include <otf2/otf2.h>
#include <tarc/schema.h>

/* The user data of the reader callbacks. A record is valid only during the call that takes it. */
typedef struct otf2_sink {
    void *context;
    tarc_status (*take_event)(void *context, const tarc_event *event);
    tarc_status (*take_definition)(void *context, const tarc_definition *definition);

    tarc_status status; /* a failure stops the reading */
    uint64_t unknown;   /* records of a newer OTF2, skipped */
    uint64_t oversized; /* records past one of tarc's limits, skipped */

    uint64_t *items;
    size_t item_capacity;
    tarc_attribute attributes[TARC_MAX_ATTRIBUTES];
} otf2_sink;

void otf2_sink_release(otf2_sink *sink);

/* Callbacks for every kind, which feed a sink. NULL without memory. */
OTF2_EvtReaderCallbacks *otf2_event_callbacks(void);
OTF2_GlobalDefReaderCallbacks *otf2_global_callbacks(void);
OTF2_DefReaderCallbacks *otf2_local_callbacks(void);

/* The event's own attributes are ignored: add them to the list first. */
OTF2_ErrorCode otf2_write_event(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes,
                                const tarc_event *record);
OTF2_ErrorCode otf2_add_attribute(OTF2_AttributeList *list, const tarc_attribute *attribute);
OTF2_ErrorCode otf2_write_global(OTF2_GlobalDefWriter *writer, const tarc_definition *record);
OTF2_ErrorCode otf2_write_local(OTF2_DefWriter *writer, const tarc_definition *record);

/* Between records.c and the generated code. */
uint64_t otf2_value_bits(uint64_t type, OTF2_AttributeValue value);
uint64_t *sink_items(otf2_sink *sink, size_t count);
OTF2_CallbackCode sink_event(otf2_sink *sink, tarc_event *event, const OTF2_AttributeList *list);
OTF2_CallbackCode sink_definition(otf2_sink *sink, const tarc_definition *definition);
void otf2_set_evt_reader_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void otf2_set_global_def_reader_callbacks(OTF2_GlobalDefReaderCallbacks *callbacks);
void otf2_set_def_reader_callbacks(OTF2_DefReaderCallbacks *callbacks);
OTF2_ErrorCode otf2_write_plain_local(OTF2_DefWriter *writer, const tarc_definition *record);

/* On a little-endian machine each narrower member of the union is the low part of the bits. */
static inline OTF2_AttributeValue otf2_value(uint64_t bits)
{
    return (OTF2_AttributeValue){.uint64 = bits};
}

#endif
