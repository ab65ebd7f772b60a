/* Writing an OTF2 archive through libotf2, one file at a time, with one chunk in memory. */
#ifndef TARC_OTF2_CONVERT_OUTPUT_H
#define TARC_OTF2_CONVERT_OUTPUT_H

#include "otf2/convert/records.h"
#include "rewrite/conversion.h"

typedef struct otf2_output {
    const char *name; /* for messages */
    OTF2_Archive *archive;
    OTF2_EvtWriter *events; /* of the current location */
    OTF2_DefWriter *local_definitions;
    OTF2_GlobalDefWriter *definitions;
    OTF2_AttributeList *attributes;
    uint64_t refused_attributes;
    open_chunk filling; /* of `events` */
} otf2_output;

/* An upper bound. A definition must fit one chunk, whose size is fixed at open. */
uint64_t otf2_definition_bytes(const tarc_definition *definition);

/* Close it whatever the result. */
tarc_status otf2_output_open(otf2_output *output, const char *stem, const char *name,
                             uint64_t largest_definition_bytes);

/* Returns `so_far` if that is a failure. */
tarc_status otf2_output_close(otf2_output *output, tarc_status so_far);

/* After the events: writes the creator and properties, and reports what OTF2 refused. */
void otf2_output_describe(otf2_output *output, conversion *run, const tarc_reader *reader);

tarc_status otf2_output_begin_location(otf2_output *output, uint64_t location);
tarc_status otf2_output_event(otf2_output *output, const tarc_event *event);
tarc_status otf2_output_local(otf2_output *output, const tarc_definition *definition);
tarc_status otf2_output_end_location(otf2_output *output);

tarc_status otf2_output_global(otf2_output *output, const tarc_definition *definition);

#endif
