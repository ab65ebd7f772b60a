/* The tables of `tarc stats`. doc/stats.md says what the figures mean. */
#ifndef TARC_ANALYSIS_TABLES_H
#define TARC_ANALYSIS_TABLES_H

#include <tarc/analysis/walk.h>

TARC_BEGIN_C

typedef struct tarc_stats tarc_stats;

typedef struct tarc_stats_options /* Sized */ {
    size_t ranks_in_block; /* so many neighbours count as their first in the table "traffic" */
    size_t longest_waits;  /* to keep singly */
} tarc_stats_options;

/* All that can be said of some processes on their own: calls, and the ends of messages and
 * collectives, with which its memory grows. Threads may each gather one. */
typedef struct tarc_profile tarc_profile;

/* With 0 processes it is empty. */
TARC_API tarc_status tarc_profile_gather(const tarc_analysis *analysis, size_t first_process,
                                         size_t processes, tarc_profile **profile);
TARC_API void tarc_profile_free(tarc_profile *profile);

TARC_API tarc_status tarc_stats_make_sized(const tarc_analysis *analysis,
                                           tarc_profile *const *profiles, size_t count,
                                           const tarc_stats_options *options, size_t options_size,
                                           tarc_stats **stats);
TARC_API void tarc_stats_free(tarc_stats *stats);

/* Joins profiles, in any order, that have each process once. With none it reads all processes in
 * turns, in memory that does not grow with the run. `options` may be NULL. */
static inline tarc_status tarc_stats_make(const tarc_analysis *analysis,
                                          tarc_profile *const *profiles, size_t count,
                                          const tarc_stats_options *options, tarc_stats **stats)
{
    return tarc_stats_make_sized(analysis, profiles, count, options, sizeof *options, stats);
}

typedef enum tarc_column_type {
    TARC_COLUMN_NAME,
    TARC_COLUMN_FLAG,
    TARC_COLUMN_COUNT,
    TARC_COLUMN_BYTES,
    TARC_COLUMN_SECONDS,
    TARC_COLUMN_SHARE, /* of 1 */
    TARC_COLUMN_PROCESS,
    TARC_COLUMN_REAL,      /* in a unit that its row names */
    TARC_COLUMN_BANDWIDTH, /* bytes a second */
    TARC_COLUMN_PLACE,     /* for scripts, the location's id */
    TARC_COLUMN_PATH
} tarc_column_type;

typedef struct tarc_column /* Frozen */ {
    tarc_column_type type;
    const char *heading;   /* for people; NULL leaves it out */
    const char *key;       /* for scripts; the same */
    const char *world_key; /* a process is two fields for scripts */
} tarc_column;

/* A call, under those that it was made in. */
typedef struct tarc_path /* Owned */ {
    const struct tarc_path *caller; /* or NULL */
    const char *name;
    uint32_t depth;    /* 0 without a caller */
    uint32_t position; /* in the tree, where each path is followed by those under it */
} tarc_path;

typedef union tarc_cell /* Frozen */ {
    const char *name;            /* or NULL */
    uint64_t count;              /* also a flag, or bytes */
    double real;                 /* seconds, a share, a real or a bandwidth; NaN if it is unknown */
    const tarc_process *process; /* or NULL */
    const tarc_place *place;     /* or NULL */
    const tarc_path *path;
} tarc_cell;

#define TARC_MAX_COLUMNS 32
typedef struct tarc_row /* Frozen */ {
    tarc_cell cells[TARC_MAX_COLUMNS];
} tarc_row;

typedef struct tarc_table /* Owned */ {
    const char *name;
    const tarc_column *columns;
    size_t column_count;
    size_t (*row_count)(const tarc_stats *stats);
    tarc_row (*row)(const tarc_stats *stats, size_t index);
} tarc_table;

/* Under a filter "ranks" has only the selected processes, while other tables may name any.
 *
 * NULL past the end, or if there is none of that name in any letter case. */
TARC_API const tarc_table *tarc_table_at(size_t index);
TARC_API const tarc_table *tarc_table_named(const char *name);

/* One cell, by the table's name and the column's key; zero if there is no such cell. */
TARC_API tarc_cell tarc_stats_cell(const tarc_stats *stats, const char *table, size_t row,
                                   const char *key);

/* The same for any kind of number, or a flag; NaN if there is no such cell or it is none. */
TARC_API double tarc_stats_number(const tarc_stats *stats, const char *table, size_t row,
                                  const char *key);

/* A region's row in the table "regions", or SIZE_MAX if it was never entered. */
TARC_API size_t tarc_stats_region_row(const tarc_stats *stats, tarc_id region);

/* About how many calls ran on a location; 0 only if none did. */
TARC_API uint64_t tarc_stats_calls(const tarc_stats *stats, size_t location_index);

typedef enum tarc_wait_kind {
    TARC_LATE_SENDER,
    TARC_LATE_RECEIVER,
    TARC_LATE_ARRIVAL
} tarc_wait_kind;

typedef struct tarc_wait /* Owned */ {
    tarc_wait_kind kind;
    tarc_id call; /* or TARC_NO_ID */
    const tarc_place *waiter, *culprit;
    uint64_t begin, end;
} tarc_wait;

/* The waits that were kept singly, longest first, or NULL past the last. */
TARC_API const tarc_wait *tarc_stats_wait(const tarc_stats *stats, size_t index);

/* How one table differs between two runs, greatest change first. Times are means over the ranks. */
typedef struct tarc_comparison /* Owned */ {
    const char *name; /* of the table */
    const tarc_column *columns;
    size_t column_count, row_count;
} tarc_comparison;

/* The names of the tables that can be compared, or NULL past the last. */
TARC_API const char *tarc_comparable_table(size_t index);

/* Free it before either of the statistics. A row past the end is all zero. */
TARC_API tarc_status tarc_compare(const tarc_stats *a, const tarc_stats *b, const char *table,
                                  tarc_comparison **comparison);
TARC_API tarc_row tarc_comparison_row(const tarc_comparison *comparison, size_t index);
TARC_API void tarc_comparison_free(tarc_comparison *comparison);

TARC_END_C

#endif
