/* Reading a part's journal: its frames, and then what is still in the stage. */
#ifndef TARC_FORMAT_JOURNAL_H
#define TARC_FORMAT_JOURNAL_H

#include "format/stage.h"

typedef struct {
    bytes records;
    uint64_t file_size;
    failure damage; /* the first that was met; the records around it are still there */
} journal_contents;

/* Fills in `journal`. Fails only for reasons other than damage, such as memory. */
tarc_status journal_read(const frame_file *frames, const stage_snapshot *stage,
                         journal_contents *journal);

/* Keeps damage in the journal, and turns it into success. Passes any other status through. */
tarc_status journal_tolerate(journal_contents *journal, tarc_status status);

/* Whether a failure means that the archive's bytes are wrong or missing. A read that fails says
 * nothing about them: the next may work. */
bool is_damage(tarc_status status);

#endif
