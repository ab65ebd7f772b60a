/* Rows on their way to a caller's arrays. A table writes them as raw cells, and only the columns
 * that are wanted are worked out from those. */
#ifndef TARC_ANALYSIS_SHEET_H
#define TARC_ANALYSIS_SHEET_H

#include "analysis/regions.h"

#include <string.h>
#include <tarc/analysis/rows.h>

/* In a cell that is no place. */
#define NOTHING UINT64_MAX

typedef struct sheet sheet;
typedef struct column column;

/* NULL for none. The text need last only until the next call. */
typedef const char *namer(sheet *self, const column *column, uint64_t cell);

typedef enum cell_form {
    AS_IT_IS,
    WORLD_OF, /* a place, or NULL */
    RANK_OF,
    LOCATION_OF,
    MOMENT, /* in ticks */
    DURATION,
    LINE_OF /* a site */
} cell_form;

struct column {
    tarc_array_info shown;
    unsigned cell;
    cell_form form;
    namer *name_of;
    const tarc_field *field; /* for name_field() */
};

#define PLACE_COLUMNS(prefix, cell)                                                                \
    {{prefix "world", TARC_ARRAY_INT32}, cell, .form = WORLD_OF},                                  \
        {{prefix "rank", TARC_ARRAY_INT32}, cell, .form = RANK_OF},                                \
    {                                                                                              \
        {prefix "location", TARC_ARRAY_INT64}, cell, .form = LOCATION_OF                           \
    }

/* Zero but for the analysis and the regions' reader is new. */
struct sheet {
    const tarc_analysis *analysis;
    region_table regions;
    ARRAY(column) columns;
    struct dictionary *names; /* by column */
    size_t width;             /* cells in a row */
    ARRAY(uint64_t) cells;
    size_t given;  /* of the cells */
    bool is_muted; /* rows are dropped: they are another part's */
    char spare[64];
    arena memory;
};

tarc_status sheet_add_columns(sheet *self, const column *columns, size_t count);
void sheet_free(sheet *self);

static inline tarc_status sheet_add_row(sheet *self, const uint64_t *cells, size_t width)
{
    if (self->is_muted)
        return TARC_OK;
    NEED(ARRAY_RESERVE(self->cells, self->cells.count + width) && self->cells.at);
    uint64_t *row = self->cells.at + self->cells.count;
    self->cells.count += width;
#pragma GCC unroll 16
    for (size_t i = 0; i < width; i++)
        row[i] = cells[i];
    return TARC_OK;
}

#define ADD_ROW(sheet, ...)                                                                        \
    sheet_add_row(sheet, (uint64_t[]){__VA_ARGS__},                                                \
                  sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static inline const void *pointer_in(uint64_t cell)
{
    return (const void *)(uintptr_t)cell; /* NOLINT(performance-no-int-to-ptr) */
}

/* Moves rows into the arrays from *count on, until either are at their end. */
tarc_status sheet_give(sheet *self, void *const *arrays, size_t capacity, size_t *count);
const char *sheet_name(const sheet *self, size_t column, size_t number);

namer name_region, name_communicator, name_field;

#endif
