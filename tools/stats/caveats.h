/* What makes the figures less than the truth, in words. */
#ifndef TOOLS_STATS_CAVEATS_H
#define TOOLS_STATS_CAVEATS_H

#include "statistics.h"

typedef void caveat_callback(void *context, const char *text);

void list_caveats(const statistics *statistics, caveat_callback *callback, void *context);

#endif
