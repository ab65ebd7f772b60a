/* Sets of numbers. A function that changes one is false if memory ran out. */
#ifndef TARC_SUPPORT_RANGES_H
#define TARC_SUPPORT_RANGES_H

#include <tarc/schema.h>

/* Adds first to last. Numbers added in rising order are joined into ranges. */
bool ranges_add(tarc_ranges *set, uint64_t first, uint64_t last);

/* Sorts the ranges, and joins those that touch. */
void ranges_tidy(tarc_ranges *set);

/* Takes the numbers of `unwanted` out of the set, and leaves both tidy. */
bool ranges_remove(tarc_ranges *set, tarc_ranges *unwanted);

bool ranges_contain(const tarc_ranges *set, uint64_t number);
uint64_t ranges_size(const tarc_ranges *set);

#endif
