/* Where a click on a table's row leads: the longest call that the row counts. The page gets it
 * apart from the timeline's rows, in which it may have been averaged. */
#ifndef TOOLS_REPORT_TARGETS_H
#define TOOLS_REPORT_TARGETS_H

#include "phrases.h"
#include "rows.h"

/* Zero is none. */
typedef struct target {
    uint64_t begin, end; /* on the axis */
    uint32_t row;
    uint32_t code, caller, site; /* two codes and a phrase, or 0 */
    bool exists, is_span;
} target;

/* Adds "target" to a table's row, if there is one. */
void put_target(json_object *row, const target *self);

/* Of the tables "regions", "paths" and "sites". A path has a number, which is 0 for the empty one,
 * and UNLISTED_PATH if no row's begins with it. */
typedef struct targets {
    json_object *contents;
    key_map codes;         /* by the name of a region */
    key_map paths, sites;  /* their positions in `longest`, by a path or a phrase, and a code */
    ARRAY(target) longest; /* first by code */
    ARRAY(size_t) of_rows; /* of the three tables in turn */
} targets;

#define UNLISTED_PATH UINT64_MAX

targets targets_begin(json_object *contents, const statistics *all, phrases *phrases);

/* The most that targets_finish() adds to the page. */
size_t targets_bytes(const targets *self);

uint64_t path_into(const targets *self, uint64_t path, uint32_t code);
void targets_offer(const targets *self, const target *call, uint64_t path);

/* Adds them to the tables' rows, and frees them. */
void targets_finish(targets *self);

/* For a table that says itself when and where each row's longest was. */
void put_stated_targets(json_object *contents, const char *table, const rows *rows);

#endif
