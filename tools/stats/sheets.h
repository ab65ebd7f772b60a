/* The statistics as tables of typed values, which text, JSON, CSV and the report all draw on. */
#ifndef TOOLS_STATS_SHEETS_H
#define TOOLS_STATS_SHEETS_H

#include "statistics.h"

typedef enum column_type {
    NAME_COLUMN,
    FLAG_COLUMN,
    COUNT_COLUMN,
    BYTES_COLUMN,
    TIME_COLUMN,
    SHARE_COLUMN,
    RANK_COLUMN
} column_type;

typedef struct column {
    column_type type;
    const char *heading;   /* for people; NULL leaves it out */
    const char *key;       /* for scripts; the same */
    const char *world_key; /* a rank is two fields for scripts */
} column;

typedef union cell {
    const char *name; /* or NULL */
    uint64_t count;   /* also a flag, or bytes */
    double real;      /* ticks, or a share of 1 */
    const rank *rank; /* or NULL */
} cell;

enum { MOST_COLUMNS = 20 };

typedef struct row {
    cell cells[MOST_COLUMNS];
} row;

typedef struct sheet {
    const char *name;
    const column *columns;
    size_t column_count;
    size_t (*row_count)(const statistics *statistics);
    row (*row)(const statistics *statistics, size_t index);
} sheet;

extern const sheet summary_sheet, regions_sheet, spread_sheet, ranks_sheet, waits_sheet,
    traffic_sheet, sizes_sheet;

/* Those seven, and NULL. */
extern const sheet *const all_sheets[];

double as_seconds(const statistics *statistics, double ticks);

#endif
