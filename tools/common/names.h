/* What things in an archive are called in messages. Results are the caller's to free. */
#ifndef TOOLS_NAMES_H
#define TOOLS_NAMES_H

#include <tarc/analysis.h>

/* A definition's name, or else words such as "region 17". Not yet safe for a terminal. */
char *name_or_number(const tarc_reader *reader, tarc_space space, uint64_t id);

/* The same for value `index` of a metric, as the table "counters" has it. */
char *counter_name_or_number(const tarc_counter_info *counter, tarc_id metric, size_t index);

/* The name of an enum's value in field `field` of a kind, or "unknown". Not to be freed. */
const char *enumerator_name(uint32_t kind, size_t field, uint64_t value);

#endif
