/* Reading a part's journal: its frames, and then what is still in the stage. */
#ifndef TARC_FORMAT_JOURNAL_H
#define TARC_FORMAT_JOURNAL_H

#include "format/layout.h"
#include "format/stage.h"

typedef struct {
    bytes records;
    uint64_t file_size;
    failure damage; /* the first that was met; the records around it are still there */
} journal_contents;

/* Looks for the stage in the part, and then in $TARC_STAGE. One that is absent leaves *found false.
 * A checkpoint is taken in too. */
tarc_status part_snapshot_stage(const part_place *part, bool journal_only, stage_snapshot *snapshot,
                                bool *found);

/* Fails only for reasons other than damage, such as memory. Free `records` after any result. */
tarc_status journal_read(const part_place *part, journal_contents *journal);

/* Whether a failure means that the archive's bytes are wrong, missing or unreadable. */
bool is_damage(tarc_status status);

#endif
