/* The bytes of a row or a curve, which the page gets in base64. steps.js reads them.
 *
 * Numbers are varints. A row is a series of steps, whose first number is 4 * VALUE + KIND. Except
 * in a note, VALUE is the time since the step before:
 *
 *   STEP_ENTER    and the call's code
 *   STEP_LEAVE
 *   STEP_MIXTURE  and its length, the number of its calls, a mask of categories, and a byte of
 *                 weight for each bit set
 *   STEP_NOTE     on the open call. VALUE is 8 * COUNT + a note_kind, and COUNT numbers follow */
#ifndef TOOLS_REPORT_STEPS_H
#define TOOLS_REPORT_STEPS_H

#include "common/json_output.h"
#include "common/memory.h"

typedef enum step_kind { STEP_ENTER, STEP_LEAVE, STEP_MIXTURE, STEP_NOTE } step_kind;

typedef enum note_kind {
    NOTE_SEND,    /* the peer's world and rank, both plus one or else 0; the tag; bytes */
    NOTE_RECEIVE, /* the same */
    NOTE_IO,      /* the file's phrase, the mode, bytes */
    NOTE_SITE,    /* its phrase */
    NOTE_MORE,    /* how many notes there was no room for */
    NOTE_PART,    /* why the call is not drawn whole: a part_kind */
    NOTE_LASTED   /* its length, if the axis cuts it short */
} note_kind;

typedef enum part_kind { PART_RESUMED, PART_NEVER_LEFT, PART_TOO_DEEP, PART_OF_TASK } part_kind;

/* FIRST_REGION plus n is the n-th costliest region. Codes below CATEGORIES are told apart even in
 * a mixture. */
enum { ABSENT, OUTSIDE, OTHER_CODE, OTHER_MPI, FIRST_REGION, CATEGORIES = 16 };

typedef struct state {
    uint32_t code, category;
} state;

/* Calls that are too short to be drawn each, and the time between them. */
typedef struct mixture {
    uint64_t begin, end, calls;
    uint64_t time[CATEGORIES];
} mixture;

enum { LONGEST_TIME = 7, LONGEST_MIXTURE = 2 * LONGEST_TIME + 10 + 3 + CATEGORIES };

/* Zero is empty. */
typedef struct steps {
    ARRAY(uint8_t) bytes;
    uint64_t time; /* of the last */
} steps;

/* Writes up to 10 bytes, and returns how many. */
size_t encode_number(uint8_t *to, uint64_t number);

void put_number(steps *self, uint64_t number);
void put_bytes(steps *self, const uint8_t *bytes, size_t count);
void put_step(steps *self, step_kind kind, uint64_t time);
void put_mixture(steps *self, const mixture *mixture);

/* A string of the bytes in base64. Frees them. */
json_object *steps_json(steps *self);

#endif
