/* Two runs side by side. It stands on the tables alone. */
#include "support/map.h"
#include "support/status.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <tarc/analysis.h>

enum { MOST_KEYS = 4, FIGURES = 5 };

/* Rows with the same cells in the key columns are one. The others are named as scripts know them.
 */
typedef struct recipe {
    const char *table, *amount, *count;
    const char *count_keys[2], *count_headings[2];
    const char *keys[MOST_KEYS];
} recipe;

#define COUNTED(noun)                                                                              \
    noun, {"a_" noun, "b_" noun},                                                                  \
    {                                                                                              \
        noun " in A", noun " in B"                                                                 \
    }

static const recipe recipes[] = {
    {"regions", "exclusive_seconds", COUNTED("calls"), {"region"}},
    {"sites", "exclusive_seconds", COUNTED("calls"), {"region", "caller", "file", "line"}},
    {"waits", "seconds", COUNTED("count"), {"cause", "region"}},
    {"tasks", "running_seconds", COUNTED("tasks"), {"task"}},
    {"io", "seconds", COUNTED("operations"), {"interface", "file"}},
    {"traffic", "bytes", COUNTED("messages"), {"from_rank", "to_rank"}},
    {"sizes", "bytes", COUNTED("messages"), {"min_bytes"}},
};

typedef struct change {
    tarc_cell keys[MOST_KEYS], amounts[2];
    uint64_t counts[2];
    double growth;
    size_t number; /* in the order of finding */
} change;

typedef struct comparison {
    tarc_comparison shown;
    tarc_column columns[FIGURES + MOST_KEYS];
    size_t key_count;
    bool in_bytes;
    ARRAY(change) changes;
    key_map positions; /* plus one */
} comparison;

const char *tarc_comparable_table(size_t index)
{
    return index < sizeof recipes / sizeof *recipes ? recipes[index].table : NULL;
}

static size_t column_with(const tarc_table *table, const char *key)
{
    size_t i = 0;
    while (!table->columns[i].key || strcmp(table->columns[i].key, key) != 0)
        i++;
    return i;
}

static void lay_out(comparison *self, const recipe *recipe, const tarc_table *table)
{
    static const tarc_column amounts[2][3] = {
        {{TARC_COLUMN_SECONDS, "change", "change_seconds", NULL},
         {TARC_COLUMN_SECONDS, "A", "a_seconds", NULL},
         {TARC_COLUMN_SECONDS, "B", "b_seconds", NULL}},
        {{TARC_COLUMN_REAL, "change", "change_bytes", NULL},
         {TARC_COLUMN_BYTES, "A", "a_bytes", NULL},
         {TARC_COLUMN_BYTES, "B", "b_bytes", NULL}}};
    self->in_bytes = table->columns[column_with(table, recipe->amount)].type == TARC_COLUMN_BYTES;
    memcpy(self->columns, amounts[self->in_bytes], sizeof *amounts);
    for (size_t side = 0; side < 2; side++)
        self->columns[3 + side] = (tarc_column){TARC_COLUMN_COUNT, recipe->count_headings[side],
                                                recipe->count_keys[side], NULL};
    for (; self->key_count < MOST_KEYS && recipe->keys[self->key_count]; self->key_count++) {
        tarc_column *column = &self->columns[FIGURES + self->key_count];
        *column = table->columns[column_with(table, recipe->keys[self->key_count])];
        column->heading = column->heading ? column->heading : column->key;
    }
    self->shown = (tarc_comparison){recipe->table, self->columns, FIGURES + self->key_count, 0};
}

static tarc_key key_of(const comparison *self, const tarc_cell *cells)
{
    tarc_key key = {0};
    for (size_t i = 0; i < self->key_count; i++) {
        tarc_column_type type = self->columns[FIGURES + i].type;
        tarc_cell cell = cells[i];
        if (type == TARC_COLUMN_PROCESS)
            cell.count = cell.process ? (uint64_t)cell.process->world << 32 | cell.process->rank
                                      : UINT64_MAX;
        const char *name = type == TARC_COLUMN_NAME && cell.name ? cell.name : "";
        key = type == TARC_COLUMN_NAME ? tarc_key_derive(key, name, strlen(name))
                                       : tarc_key_derive(key, &cell.count, sizeof cell.count);
    }
    return key;
}

static tarc_status add(comparison *self, size_t side, change own)
{
    map_entry *entry = key_map_insert(&self->positions, key_of(self, own.keys));
    NEED(entry);
    if (entry->number == 0) {
        NEED(ARRAY_PUSH(self->changes, (change){.number = self->changes.count}));
        entry->number = self->changes.count;
    }
    change *sum = &self->changes.at[entry->number - 1];
    memcpy(sum->keys, own.keys, sizeof own.keys);
    tarc_cell amount = own.amounts[0];
    if (self->in_bytes)
        sum->amounts[side].count += amount.count;
    else
        sum->amounts[side].real += amount.real;
    sum->counts[side] += own.counts[0];
    sum->growth += (side ? 1 : -1) * (self->in_bytes ? (double)amount.count : amount.real);
    return TARC_OK;
}

static tarc_status add_run(comparison *self, const recipe *recipe, const tarc_table *table,
                           size_t side, const tarc_stats *stats)
{
    double ranks = fmax(1, tarc_stats_number(stats, "summary", 0, "ranks"));
    for (size_t index = 0; index < table->row_count(stats); index++) {
        tarc_row row = table->row(stats, index);
        change own = {.amounts = {row.cells[column_with(table, recipe->amount)]},
                      .counts = {row.cells[column_with(table, recipe->count)].count}};
        if (!self->in_bytes)
            own.amounts[0].real /= ranks;
        for (size_t i = 0; i < self->key_count; i++)
            own.keys[i] = row.cells[column_with(table, recipe->keys[i])];
        TRY(add(self, side, own));
    }
    /* In a trace of MPI calls alone, this is all of the program's own work. */
    double outside = tarc_stats_number(stats, "summary", 0, "outside_seconds") / ranks;
    if (recipe != recipes || outside == 0)
        return TARC_OK;
    return add(self, side,
               (change){.keys = {{.name = "(in no region)"}}, .amounts = {{.real = outside}}});
}

static int by_change(const void *left, const void *right)
{
    const change *a = left, *b = right;
    ORDER(fabs(b->growth), fabs(a->growth));
    ORDER(b->growth, a->growth);
    ORDER(a->number, b->number);
    return 0;
}

tarc_status tarc_compare(const tarc_stats *a, const tarc_stats *b, const char *name,
                         tarc_comparison **result)
{
    *result = NULL;
    if (!a || !b || !name)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "a comparison needs two runs and a table");
    size_t index = 0;
    while (tarc_comparable_table(index) && strcasecmp(recipes[index].table, name) != 0)
        index++;
    if (!tarc_comparable_table(index))
        return tarc_set_error(TARC_ERROR_NOT_FOUND, 0, "no table '%s' can be compared", name);
    comparison *self = calloc(1, sizeof *self);
    NEED(self);
    const tarc_table *table = tarc_table_named(name);
    lay_out(self, &recipes[index], table);
    tarc_status status = add_run(self, &recipes[index], table, 0, a);
    if (status != TARC_OK || (status = add_run(self, &recipes[index], table, 1, b)) != TARC_OK) {
        tarc_comparison_free(&self->shown);
        return status;
    }
    SORT(self->changes, by_change);
    self->shown.row_count = self->changes.count;
    *result = &self->shown;
    return TARC_OK;
}

tarc_row tarc_comparison_row(const tarc_comparison *shown, size_t index)
{
    if (!shown || index >= shown->row_count)
        return (tarc_row){0};
    const change *change = &((const comparison *)shown)->changes.at[index];
    tarc_row row = {{{.real = change->growth},
                     change->amounts[0],
                     change->amounts[1],
                     {.count = change->counts[0]},
                     {.count = change->counts[1]}}};
    memcpy(row.cells + FIGURES, change->keys, sizeof change->keys);
    return row;
}

void tarc_comparison_free(tarc_comparison *shown)
{
    comparison *self = (comparison *)shown;
    if (!self)
        return;
    key_map_free(&self->positions);
    free(self->changes.at);
    free(self);
}
