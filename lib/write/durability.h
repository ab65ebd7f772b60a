/* Getting a part off its host while it is written: onto stable storage if the caller sets a sync
 * interval, and in any case to the other hosts of a network file system. A thread does it, because
 * a job that hangs makes no calls. */
#ifndef TARC_WRITE_DURABILITY_H
#define TARC_WRITE_DURABILITY_H

#include "write/stage.h"

typedef struct syncer syncer;

/* Whether an archive in this place needs the thread, if it takes a stage. */
bool syncer_is_needed(const store *archive, const tarc_options *options);

/* Before the part's statement is written, whose lease it fills in. *made is NULL if there is
 * nothing to do. The stage must stay valid until syncer_stop(). */
tarc_status syncer_make(stage *buffers, const tarc_options *options, part_statement *statement,
                        syncer **made);

/* Once the journal is open. The thread calls `prepare` before each round. Like the next two it
 * accepts NULL. */
tarc_status syncer_start(syncer *work, stage_buffer *journal, void (*prepare)(void *),
                         void *context);

/* For a writer that has closed its stream without a sync, before the journal says so. */
tarc_status syncer_note_end(syncer *work, uint32_t stream);

/* Frees it. With a sync interval it returns the first failure of any round, and leaves the
 * checkpoint to the caller. Otherwise it removes that, unless it is still needed. */
tarc_status syncer_stop(syncer *work, bool keep_checkpoint);

#endif
