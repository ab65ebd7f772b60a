/* The checkpoint: a checksummed copy of a part's stage, on stable storage, with a frame for each
 * buffer. The stage itself cannot outlive its node, as its pages are reused all the time. */
#ifndef TARC_FORMAT_CHECKPOINT_H
#define TARC_FORMAT_CHECKPOINT_H

#include "format/layout.h"
#include "format/stage.h"

/* Replaces the checkpoint by rename, and waits for the disk. A failure leaves the old one. */
tarc_status checkpoint_write(const part_place *part, const stage_snapshot *snapshot);

/* Adds the checkpoint's buffers, if there is one, to a snapshot of the stage. Damage is reported
 * after the good ones have been added. */
tarc_status checkpoint_merge(const part_place *part, bool journal_only, stage_snapshot *snapshot);

#endif
