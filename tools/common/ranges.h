/* Sets of numbers, written as people write ranks: "0,2,8-15". */
#ifndef TOOLS_RANGES_H
#define TOOLS_RANGES_H

#include "memory.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct range {
    uint64_t first, last;
} range;

typedef ARRAY(range) ranges;

/* Adds a list such as "0, 2 8-15" or "8..15" to the set, or ends in usage_error(). */
void ranges_parse(ranges *set, const char *option, const char *text);

/* Adds first to last. Numbers added in rising order are joined into ranges. */
void ranges_add(ranges *set, uint64_t first, uint64_t last);

/* Sorts the ranges, and joins those that touch. */
void ranges_tidy(ranges *set);

/* Takes the numbers of `unwanted` out of the set, and leaves both tidy. */
void ranges_remove(ranges *set, ranges *unwanted);

bool ranges_contain(const ranges *set, uint64_t number);
uint64_t ranges_size(const ranges *set);

/* The set as text, cut short with "..." after `most` ranges. The caller frees it. */
char *ranges_text(const ranges *set, size_t most);

#endif
