/* What keeps a report under 10 MB. The comments give the most that each part can take. */
#ifndef TOOLS_REPORT_BUDGET_H
#define TOOLS_REPORT_BUDGET_H

#include "common/json_output.h"

enum {
    MOST_LANES = 256,
    LANE_BYTES = 4800000,     /* of all lanes; 6.4 MB in base64 */
    LONGEST_LABEL = 64,       /* 0.1 MB */
    MOST_WAITS_DRAWN = 16000, /* 0.6 MB */
    MOST_BLOCKS = 128,        /* on each side of the heat map; 0.9 MB */
    MOST_REGIONS = 1000,
    REGION_BYTES = 700000,   /* 0.7 MB */
    MOST_RANKS_LISTED = 256, /* 0.2 MB */
    MOST_DELAYS_LISTED = 50, /* 0.1 MB */
    MOST_PROBLEMS_LISTED = 5,
    LONGEST_NAME = 300,
    LONGEST_DIAGNOSIS = 32000 /* 0.2 MB */
};

/* Text from an archive, as a terminal would get it, and cut short after `most` bytes. It takes up
 * to six times as many in the page. */
json_object *page_text(const char *text, size_t most);

/* The same for lines that are fit for a terminal already. */
json_object *page_lines(const char *text, size_t most);

#endif
