/* The checkpoint: checksummed copies of a part's staged buffers, a frame each, which other hosts
 * can trust. The stage itself cannot outlive its node, as its pages are reused all the time. */
#ifndef TARC_FORMAT_CHECKPOINT_H
#define TARC_FORMAT_CHECKPOINT_H

#include "format/stage.h"

/* Appends the buffers that `known` lacks, or with NULL all, and counts them in *frames. What is in
 * front of a stream's first buffer must be safe in its file before these are stored. */
tarc_status checkpoint_build(bytes *contents, const stage_snapshot *snapshot,
                             const stage_snapshot *known, uint64_t *frames, uint64_t seed);

/* Adds its buffers to a snapshot of the stage. Damage is reported after the good ones are added. */
tarc_status checkpoint_merge(const frame_file *frames, bool journal_only, stage_snapshot *snapshot);

#endif
