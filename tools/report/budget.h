/* What keeps a report under 10 MB. The comments give the most that each part can take. */
#ifndef TOOLS_REPORT_BUDGET_H
#define TOOLS_REPORT_BUDGET_H

#include "common/json_output.h"

enum {
    PAGE_BYTES = 9900000, /* the rows of the timeline get what the rest leaves: over 2.5 MB */
    FRAME_BYTES = 100000, /* scripts and styles */
    LONGEST_NAME = 300,
    LONGEST_LABEL = 64,
    LONGEST_ARGUMENT = 4096,
    LONGEST_DIAGNOSIS = 32000, /* 0.2 MB */
    MOST_PROBLEMS_LISTED = 5,

    MOST_LANES = 256,         /* 0.1 MB */
    MOST_WAITS_DRAWN = 16000, /* 0.7 MB */
    MOST_STRANGERS = 1000,    /* ranks that are waited for and have no row; 0.4 MB */
    MOST_SPANS_DRAWN = 12000,
    SPAN_BYTES = 38 * MOST_SPANS_DRAWN + 400 * MOST_LANES, /* 0.6 MB */
    MOST_CURVES = 160,
    MOST_CURVE_POINTS = 40000,
    CURVE_BYTES = 2800, /* without its points; 0.5 MB */
    POINT_BYTES = 38,   /* 1.5 MB */
    PHRASE_BYTES = 150000,
    MOST_BLOCKS = 128, /* on each side of the heat map; 0.9 MB */

    MOST_REGIONS = 1000,
    REGION_BYTES = 600000,
    MOST_ROWS_LISTED = 100,
    MOST_COUNTERS_LISTED = 100,
    MOST_RANKS_LISTED = 256, /* 0.2 MB */
    MOST_DELAYS_LISTED = 50,
    DEEPEST_PATH_LISTED = 12,
    TABLE_BYTES = 80000, /* 0.7 MB for all other tables */
    TARGET_BYTES = 120   /* of each row; 0.2 MB */
};

/* Text from an archive, as a terminal would get it, and cut short after `most` bytes. It takes up
 * to six times as many in the page. */
json_object *page_text(const char *text, size_t most);

/* The same for lines that are fit for a terminal already. */
json_object *page_lines(const char *text, size_t most);

/* How many bytes a value takes in the page. */
size_t page_bytes(json_object *value);

#endif
