/* The checkpoint: a checksummed copy of a part's stage, on stable storage, with a frame for each
 * buffer. The stage itself cannot outlive its node, as its pages are reused all the time. */
#ifndef TARC_FORMAT_CHECKPOINT_H
#define TARC_FORMAT_CHECKPOINT_H

#include "format/stage.h"

tarc_status checkpoint_build(bytes *contents, const stage_snapshot *snapshot, uint64_t seed);

/* Adds its buffers to a snapshot of the stage. Damage is reported after the good ones are added. */
tarc_status checkpoint_merge(const frame_file *frames, bool journal_only, stage_snapshot *snapshot);

#endif
