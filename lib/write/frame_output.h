/* A file that frames are appended to. */
#ifndef TARC_WRITE_FRAME_OUTPUT_H
#define TARC_WRITE_FRAME_OUTPUT_H

#include "base/descriptor.h"
#include "format/layout.h"

/* Zero but for the first two is a file that does not exist yet. */
typedef struct {
    const part_place *part;
    uint32_t stream; /* or JOURNAL_STREAM */
    pooled_file file;
    uint64_t size;
} frame_output;

/* On failure the file keeps its earlier frames, and the same frames may be tried again. */
tarc_status frame_output_append(frame_output *output, const bytes *frames);

/* Waits until what was appended is on stable storage. */
tarc_status frame_output_sync(frame_output *output);
tarc_status frame_output_close(frame_output *output);

#endif
