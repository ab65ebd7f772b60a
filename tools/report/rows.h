/* The rows of the timeline, and the locations that each stands for. */
#ifndef TOOLS_REPORT_ROWS_H
#define TOOLS_REPORT_ROWS_H

#include "axis.h"
#include "lane.h"
#include "shared_lane.h"
#include "stats/output.h"

/* A location that is chosen and has calls. */
typedef struct track {
    const tarc_place *place;
    const tarc_process *rank;
    uint32_t row, last_row_of_rank;
    lane *lane; /* NULL if it shares its row */
    uint64_t now;
    state state;
} track;

typedef struct rows {
    const statistics *all;
    axis axis;
    ARRAY(track) tracks; /* by rank */
    track **by_place;    /* or NULL */
    size_t count, tracks_in_row;
    shared_lane *shared;
} rows;

rows rows_lay_out(const statistics *all, axis axis);

/* Their labels and the like, as an array to which rows_finish() adds the calls. */
json_object *rows_json(const rows *self);

/* Shares out so many bytes, and makes the rows ready for calls. */
void rows_begin(rows *self, size_t budget);

/* `next` is what is innermost from then on. */
void rows_enter(const rows *self, track *track, const tarc_slice *slice, state next);
void rows_leave(const rows *self, track *track, const tarc_slice *slice, uint64_t time, state next);

/* Frees them. */
void rows_finish(rows *self, json_object *array);

#endif
