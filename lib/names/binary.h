/* Names for places in one program or library. */
#ifndef TARC_NAMES_BINARY_H
#define TARC_NAMES_BINARY_H

#include "support/array.h"
#include "support/status.h"

#include <tarc/kinds.h>

/* A CodeRegion, with its texts. */
typedef struct {
    const char *identity, *region;
    uint64_t use, offset;
} code_place;

/* What is not known is "", or 0. */
typedef struct {
    code_place place;
    const char *function, *symbol, *file;
    uint64_t line;
} code_name;

/* Fills in names that have their places, which are of one identity. TARC_ERROR_NOT_FOUND if `path`
 * is not that build. */
tarc_status binary_find_names(const char *path, code_name *names, size_t count, arena *memory);

#endif
