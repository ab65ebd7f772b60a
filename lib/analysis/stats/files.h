/* Reading and writing, by file and interface: the table "io". */
#ifndef TARC_ANALYSIS_FILES_H
#define TARC_ANALYSIS_FILES_H

#include "analysis/operations.h"
#include "analysis/stats/peak.h"

typedef struct file_use {
    const char *file, *interface; /* the second may be NULL */
    uint64_t opens, operations, reads, writes, read_bytes, written_bytes;
    double ticks, read_ticks, write_ticks;
    peak longest;
} file_use;

/* Zero but for the analysis is empty. */
typedef struct file_uses {
    const tarc_analysis *analysis;
    ARRAY(file_use) rows;       /* once they are finished: most time first */
    key_map by_handle, by_name; /* their positions, plus one */
    operations operations;
} file_uses;

/* Takes an event for which is_io_kind() holds. */
tarc_status files_feed(file_uses *self, const tarc_place *place, const tarc_event *event);

tarc_status files_add(file_uses *self, const file_uses *part);
void files_finish(file_uses *self);
void files_free(file_uses *self);

#endif
