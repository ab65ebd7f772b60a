/* Sets of numbers, written as people write ranks: "0,2,8-15". */
#ifndef TOOLS_RANGES_H
#define TOOLS_RANGES_H

#include "memory.h"
#include "support/ranges.h"

/* The set as text, cut short with "..." after `most` ranges. The caller frees it. */
char *ranges_text(const tarc_ranges *set, size_t most);

#endif
