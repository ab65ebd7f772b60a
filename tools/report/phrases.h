/* The texts that notes on calls refer to by number: call sites and files. */
#ifndef TOOLS_REPORT_PHRASES_H
#define TOOLS_REPORT_PHRASES_H

#include "common/json_output.h"
#include "support/map.h"

#include <tarc/analysis.h>

/* Zero but for the first two fields is empty. Numbers count from 1; 0 says that the list, which
 * takes at most PHRASE_BYTES, had no room. */
typedef struct phrases {
    const tarc_reader *reader;
    json_object *list;
    size_t bytes;
    key_map by_text, by_site;
} phrases;

uint32_t phrase_of(phrases *self, const char *text);

/* Such as "called at solver.c:212 by solve". */
uint32_t phrase_of_site(phrases *self, tarc_site site);
uint32_t phrase_of_site_number(phrases *self, uint64_t site);

void phrases_free(phrases *self);

#endif
