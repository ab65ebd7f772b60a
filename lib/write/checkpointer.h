/* One round of getting a part off its host: sync the files that have grown, and then store what is
 * still staged in the checkpoint. It copies the stage as a reader would, so no writer waits. */
#ifndef TARC_WRITE_CHECKPOINTER_H
#define TARC_WRITE_CHECKPOINTER_H

#include "write/stage.h"

/* Zero but for the first three and the lock is new. */
typedef struct {
    stage *buffers;
    const part_place *part;
    bool durable;          /* names are synced too, for a local disk */
    stage_snapshot known;  /* the headers of the newest buffers in the checkpoint */
    uint64_t size, frames; /* of the checkpoint; 0 if the next round must write a new one */
    bool has_written;
    pthread_mutex_t lock; /* over the rest */
    stream_numbers ended;
} checkpointer;

/* Makes no system call if nothing has changed. After a failure the next round does it all. */
tarc_status checkpointer_run(checkpointer *work);

/* Has the next round sync a stream that has left the stage. Any thread may call. */
tarc_status checkpointer_note_end(checkpointer *work, uint32_t stream);

/* Once all streams have ended: removes the checkpoint, if what it held can be synced in them. */
void checkpointer_retire(checkpointer *work);

void checkpointer_free(checkpointer *work);

#endif
