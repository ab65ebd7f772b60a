/* Reading an OTF2 archive through libotf2, one file at a time, as far as each file is readable.
 * Events are raw: neither mapping tables nor clock offsets are applied. */
#ifndef TARC_OTF2_CONVERT_INPUT_H
#define TARC_OTF2_CONVERT_INPUT_H

#include "otf2/convert/records.h"
#include "otf2/normalise/definition_list.h"
#include "rewrite/conversion.h"

#include <tarc/records.h>

typedef struct otf2_location {
    uint64_t id;
    uint64_t file_bytes;
    bool defined;
} otf2_location;

typedef struct otf2_input {
    conversion *run;
    const char *stem; /* the caller's */
    OTF2_Reader *reader;
    definition_list definitions;        /* the global ones, in their order */
    ARRAY(otf2_location) locations;     /* by id: those defined, and those with an event file */
    tarc_clock_properties_fields clock; /* zero if there is none */
    otf2_sink sink;                     /* the caller says where records go */

    OTF2_EvtReaderCallbacks *event_callbacks;
    OTF2_DefReaderCallbacks *local_callbacks;
    unsigned uses_of_reader;

    struct otf2_input *first; /* whose following fields count: itself, or the one it is beside */
    uint64_t event_chunk_bytes, definition_chunk_bytes;
    bool plain_files;
    atomic_uint_least64_t faulty_files, local_files, missing_local_files, unknown, oversized;
    char lacked[512]; /* the first of its damage in words, under the run's lock */
} otf2_input;

/* Reads the global definitions. Close it whatever the result. */
tarc_status otf2_input_open(otf2_input *input, conversion *run, const char *stem);

/* Another way into an open archive, for another thread. Close it whatever the result. */
tarc_status otf2_input_open_beside(otf2_input *input, otf2_input *first);
void otf2_input_close(otf2_input *input);

/* Hands a location's events, and then its local definitions, to the sink. */
tarc_status otf2_input_read(otf2_input *input, const otf2_location *location);

/* After the last location: reports what the sink never saw, under `name` unless that is NULL. */
void otf2_input_report_losses(otf2_input *input, const char *name);

#endif
