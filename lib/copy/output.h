/* A new event file that takes whole chunks and single events, in any mix. */
#ifndef TARC_COPY_OUTPUT_H
#define TARC_COPY_OUTPUT_H

#include "write/archive.h"

/* Zero but for `effort`, with `file` initialised, is new. */
typedef struct {
    event_file file;
    tarc_effort effort;
    encoder *coder;
    writer_slot staging; /* of no archive: it only lays out events for the encoder */
    uint64_t published, base_time;
    bytes frame;
} stream_output;

tarc_status output_event(stream_output *output, const tarc_event *event);

/* Writes the single events so far as a chunk, which brings `file.stack` up to date. */
tarc_status output_flush(stream_output *output);

/* Only after a flush. `file.stack` does not follow. */
tarc_status output_chunk(stream_output *output, const frame_header *header, const bytes *payload);

/* Frees it, whatever the result. */
tarc_status output_close(stream_output *output, stream_end_statement *end);

#endif
