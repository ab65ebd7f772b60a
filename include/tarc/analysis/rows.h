/* An archive as columns, in a caller's arrays, a batch at a time. doc/python.md lists the columns.
 */
#ifndef TARC_ANALYSIS_ROWS_H
#define TARC_ANALYSIS_ROWS_H

#include <tarc/analysis/walk.h>

TARC_BEGIN_C

/* For one thread at a time. Close it before its analysis, whose options choose the rows. */
typedef struct tarc_rows tarc_rows;

typedef struct tarc_rows_options /* Sized */ {
    const char *table; /* "events", "calls", "messages", "message_ends" or "counters" */
    const char *kind;  /* for events: only those of this kind, with its fields as the columns */
    bool keeps_all;    /* for messages: no end is given up, so memory grows with those in flight */

    /* These two divide any table but "messages" into parts that have each row once. */
    size_t first_process, processes; /* 0 processes are all from the first on */
    const tarc_range *stretch;       /* unless NULL: the rows that are completed in these ticks */
} tarc_rows_options;

TARC_API tarc_status tarc_rows_open_sized(const tarc_analysis *analysis,
                                          const tarc_rows_options *options, size_t options_size,
                                          tarc_rows **rows);
TARC_API void tarc_rows_close(tarc_rows *rows);

static inline tarc_status tarc_rows_open(const tarc_analysis *analysis,
                                         const tarc_rows_options *options, tarc_rows **rows)
{
    return tarc_rows_open_sized(analysis, options, sizeof *options, rows);
}

/* What is unknown or does not apply is -1, or NaN. */
typedef enum tarc_array_type {
    TARC_ARRAY_INT32,
    TARC_ARRAY_INT64,
    TARC_ARRAY_DOUBLE,
    TARC_ARRAY_BOOL,
    TARC_ARRAY_NAME /* an int32_t for tarc_rows_name() */
} tarc_array_type;

typedef struct tarc_array_info /* Owned */ {
    const char *name;
    tarc_array_type type;
} tarc_array_info;

/* NULL past the last. */
TARC_API const tarc_array_info *tarc_rows_column(const tarc_rows *rows, size_t index);

/* Puts the next rows into an array for each column, or NULL for one that is not wanted. *count is
 * less than `capacity` only at the end, or after a failure, which every later call repeats. */
TARC_API tarc_status tarc_rows_fill(tarc_rows *rows, void *const *arrays, size_t capacity,
                                    size_t *count);

/* A column numbers its names from 0 as it gives them, each once. NULL past the last so far. */
TARC_API const char *tarc_rows_name(const tarc_rows *rows, size_t column, size_t number);

/* How many messages came without their other end to bound memory, as in the table "summary". */
TARC_API uint64_t tarc_rows_given_up(const tarc_rows *rows);

TARC_END_C

#endif
