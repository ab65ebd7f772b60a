/* The writer's side of the journal. Records are staged like events, so that one costs no system
 * call, and become a frame before any event that might use them does. The caller holds the lock. */
#ifndef TARC_WRITE_JOURNAL_H
#define TARC_WRITE_JOURNAL_H

#include "write/stage.h"

#include <tarc/archive.h>

/* Zero but for the part and JOURNAL_STREAM is new. */
typedef struct {
    store_output output;
    uint64_t frames, previous_offset;
} journal_file;

/* Appends the records as one frame. On failure nothing has changed. */
tarc_status journal_file_add(journal_file *file, const void *records, size_t size, ZSTD_CCtx *zstd);

typedef struct {
    journal_file file;
    stage_buffer *buffer;
    atomic_bool has_staged; /* may be read without the lock */
    bytes encoded;
} journal_writer;

size_t journal_buffer_size(tarc_effort effort);

/* Creates the file, with `first` as its first frame. Follow any result with journal_close(). */
tarc_status journal_open(journal_writer *journal, const part_place *part, stage *buffers,
                         tarc_effort effort, const bytes *first);
tarc_status journal_close(journal_writer *journal);

/* On failure the record is not in the journal, and the earlier ones still are. */
tarc_status journal_add(journal_writer *journal, const record *item);

/* `zstd` may be NULL. */
tarc_status journal_flush(journal_writer *journal, ZSTD_CCtx *zstd);

#endif
