/* A segment: one of the files that hold the events of a part with a bounded tail. */
#ifndef TARC_FORMAT_SEGMENT_H
#define TARC_FORMAT_SEGMENT_H

#include "format/frame.h"

enum { FRAME_SEGMENT_HEAD = 16, FRAME_OPENING = 17, FRAME_LOW_WATER = 18 };

/* What the writer gave up following, as it had passed a limit. */
enum { FORGOT_MESSAGES = 1, FORGOT_CALLS = 2 };

/* The payload of a segment's first frame, whose sequence number is the segment's. */
typedef struct {
    uint64_t streams;  /* begun so far; one of those without an opening has ended */
    uint64_t openings; /* the frames that follow */
    uint64_t forgot;
} segment_head;

#endif
