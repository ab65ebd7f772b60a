/* The names of compiled functions, which a traced process needs only to apply filters. Callers are
 * in the shelter, and take turns. */
#ifndef TRACE_SYMBOLS_H
#define TRACE_SYMBOLS_H

#include "modules.h"

/* The function that starts at an offset, or that the offset `is_inside`, as readers name it. The
 * caller frees it. NULL if memory ran out. */
char *function_name(module *in, uint64_t offset, bool is_inside);

/* Loads now what that would load at the first C++ name. */
void prepare_to_demangle(void);

#endif
