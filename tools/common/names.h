/* What things in an archive are called in messages. Results are the caller's to free. */
#ifndef TOOLS_NAMES_H
#define TOOLS_NAMES_H

#include <tarc/reader.h>

/* A definition's name, or else words such as "region 17". Not yet safe for a terminal. */
char *name_or_number(const tarc_reader *reader, tarc_space space, uint64_t id);

/* The name of an enum's value in field `field` of a kind, or "unknown". Not to be freed. */
const char *enumerator_name(uint32_t kind, size_t field, uint64_t value);

#endif
