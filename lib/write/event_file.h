/* One stream's file: chunks, and at the end a table to seek by. */
#ifndef TARC_WRITE_EVENT_FILE_H
#define TARC_WRITE_EVENT_FILE_H

#include "codec/encoder.h"
#include "store/store.h"

typedef struct {
    store_output output;
    struct tail *tail; /* unless NULL, it takes the chunks, and the stream has no file */
    uint64_t chunks, events, last_chunk_offset;
    time_range times;
    region_stack stack, next_stack;
    ARRAY(seek_entry) seek_table;
    uint64_t chunks_per_entry;
} event_file;

/* The file itself is created with its first chunk. */
void event_file_init(event_file *file, const part_place *part, uint32_t stream);

/* For one whose only chunk went into a batch that was not written. */
void event_file_start_again(event_file *file);

/* On failure nothing has changed. */
tarc_status event_file_add(event_file *file, encoder *coder, raw_events events);

/* Appends a chunk that is encoded already. `frame` is room for its header and then the payload;
 * `header` has its `events` and `times`. The file's stack does not follow. */
tarc_status event_file_add_frame(event_file *file, bytes *frame, frame_header header);

/* Closes and frees it, whatever the result, and says what it holds. */
tarc_status event_file_finish(event_file *file, bool durable, stream_end_statement *end);

#endif
