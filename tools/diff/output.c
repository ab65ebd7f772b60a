#include "output.h"

#include "common/input.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

enum { TOP_ROWS = 8, CHANGE = 0, FIRST_KEY = 5 };
static const double NOTABLE_SHARE = 1.0 / 3; /* of the change in a run's length */

static tarc_comparison *compare(const statistics runs[2], const char *name)
{
    tarc_comparison *changes;
    tarc_compare(runs[0].stats, runs[1].stats, name, &changes);
    return must_have(changes);
}

static double growth_of(const statistics runs[2], const char *key)
{
    return figure(&runs[1], key).real - figure(&runs[0], key).real;
}

static void print_rows(const statistics runs[2], const tarc_comparison *changes, size_t count)
{
    char alignment[TARC_MAX_COLUMNS + 1] = "";
    table table = {.columns = alignment};
    for (size_t i = 0; i < changes->column_count; i++) {
        alignment[i] = column_alignment(changes->columns[i].type);
        table_cell(&table, "%s", changes->columns[i].heading);
    }
    for (size_t index = 0; index < count; index++) {
        tarc_row row = tarc_comparison_row(changes, index);
        double change = row.cells[CHANGE].real;
        table_cell(&table, "%s%s",
                   change > 0   ? "+"
                   : change < 0 ? "-"
                                : "",
                   changes->columns[CHANGE].type == TARC_COLUMN_SECONDS
                       ? human_seconds(fabs(change)).text
                       : human_bytes((uint64_t)fmin(fabs(change), 0x1p63)).text);
        for (size_t i = CHANGE + 1; i < changes->column_count; i++)
            table_add_cell(&table, &runs[1], &changes->columns[i], row.cells[i]);
    }
    table_print(&table, stdout);
}

void print_changes(const statistics runs[2], const char *name)
{
    tarc_comparison *changes = compare(runs, name);
    print_rows(runs, changes, changes->row_count);
    tarc_comparison_free(changes);
}

static void print_top(const statistics runs[2], const char *name, const char *title)
{
    tarc_comparison *changes = compare(runs, name);
    size_t changed = 0;
    while (tarc_comparison_row(changes, changed).cells[CHANGE].real != 0)
        changed++;
    if (changed > 0) {
        printf("\n%s\n", title);
        print_rows(runs, changes, changed < TOP_ROWS ? changed : TOP_ROWS);
    }
    if (changed > TOP_ROWS)
        printf("and %s more; --table %s has them all\n", human_count(changed - TOP_ROWS).text,
               name);
    tarc_comparison_free(changes);
}

/* Names the region that changed most in the same direction as the whole. */
static void print_verdict(const statistics runs[2])
{
    double growth = growth_of(runs, "seconds"), before = figure(&runs[0], "seconds").real;
    if (growth == 0) {
        printf("both took the same time\n");
        return;
    }
    printf("B is %s %s", human_seconds(fabs(growth)).text, growth > 0 ? "slower" : "faster");
    if (before > 0)
        printf(" (%+.1f%%)", 100 * growth / before);
    tarc_comparison *changes = compare(runs, "regions");
    size_t index = 0;
    while (tarc_comparison_row(changes, index).cells[CHANGE].real * growth < 0)
        index++;
    tarc_row row = tarc_comparison_row(changes, index);
    const char *region = row.cells[FIRST_KEY].name;
    if (row.cells[CHANGE].real != 0)
        print_line(stdout, "; a rank spends %s %s in %s",
                   human_seconds(fabs(row.cells[CHANGE].real)).text, growth > 0 ? "more" : "less",
                   strcmp(region, "(in no region)") == 0 ? "no traced region" : region);
    else
        putchar('\n');
    tarc_comparison_free(changes);
}

static double mean_wait(const statistics *run)
{
    return waited_seconds(run) / fmax(1, (double)figure(run, "ranks").count);
}

/* One slow rank hardly moves the mean of its own region, but all others wait for it. */
static void print_late_rank(const statistics runs[2])
{
    double growth = growth_of(runs, "seconds"), more = mean_wait(&runs[1]) - mean_wait(&runs[0]);
    size_t slower = growth > 0;
    if (growth == 0 || more / growth < NOTABLE_SHARE)
        return;
    print_line(stdout, "a rank waits %s %s for others; in %c, rank %s caused %.0f%% of the waiting",
               human_seconds(fabs(more)).text, slower ? "more" : "less", "AB"[slower],
               rank_label(&runs[slower], figure(&runs[slower], "late_rank").process).text,
               100 * figure(&runs[slower], "caused_seconds").real / waited_seconds(&runs[slower]));
}

static void print_runs(const statistics runs[2], const char *const paths[2])
{
    static const tarc_column figures[] = {
        {TARC_COLUMN_COUNT, "ranks", "ranks", NULL},
        {TARC_COLUMN_SECONDS, "length", "seconds", NULL},
        {TARC_COLUMN_SHARE, "load balance", "load_balance", NULL},
        {TARC_COLUMN_SHARE, "communication", "communication_efficiency", NULL},
        {TARC_COLUMN_PROCESS, "late rank", "late_rank", NULL},
        {TARC_COLUMN_COUNT, "messages", "messages", NULL},
        {TARC_COLUMN_BYTES, "bytes", "bytes", NULL},
    };
    table table = {.columns = "lrrrrrrrl"};
    table_cell(&table, "run");
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        table_cell(&table, "%s", figures[i].heading);
    table_cell(&table, "archive");
    for (size_t side = 0; side < 2; side++) {
        table_cell(&table, "%c", "AB"[side]);
        for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
            tarc_cell cell = figure(&runs[side], figures[i].key);
            if (figures[i].type == TARC_COLUMN_PROCESS && !cell.process)
                table_cell(&table, "-");
            else
                table_add_cell(&table, &runs[side], &figures[i], cell);
        }
        table_cell(&table, "%s", paths[side]);
    }
    table_print(&table, stdout);
}

void print_what_changed(const statistics runs[2], const char *const paths[2])
{
    print_verdict(runs);
    print_late_rank(runs);
    putchar('\n');
    print_runs(runs, paths);
    print_top(runs, "regions", "Regions (exclusive time; all times are means over the ranks)");
    print_top(runs, "sites", "Sites");
    print_top(runs, "waits", "Waiting");
    print_top(runs, "tasks", "Tasks");
    print_top(runs, "io", "Files");
    if (figure(&runs[0], "ranks").count == figure(&runs[1], "ranks").count)
        print_top(runs, "traffic", "Traffic");
    print_top(runs, "sizes", "Traffic by size of message");
}

void print_changes_json(const statistics runs[2], const char *only)
{
    json_object *summary = json_new_object();
    json_put(summary, "change_seconds", json_real(growth_of(runs, "seconds")));
    for (size_t side = 0; side < 2; side++)
        json_put_problems(json_put(summary, side ? "b" : "a", row_json(&runs[side], "summary", 0)),
                          runs[side].reader);
    print_json_value("{\"summary\":", summary);
    const char *name;
    for (size_t i = 0; (name = tarc_comparable_table(i)); i++) {
        if (only && strcmp(only, name) != 0)
            continue;
        tarc_comparison *changes = compare(runs, name);
        printf(",\n\"%s\":[", name);
        for (size_t index = 0; index < changes->row_count && !ferror(stdout); index++) {
            tarc_row row = tarc_comparison_row(changes, index);
            print_json_value(index ? ",\n" : "\n",
                             cells_json(changes->columns, changes->column_count, &row));
        }
        printf("]");
        tarc_comparison_free(changes);
    }
    printf("}\n");
}

void print_changes_csv(const statistics runs[2], const char *name)
{
    tarc_comparison *changes = compare(runs, name);
    print_csv_record(changes->columns, changes->column_count, NULL);
    for (size_t index = 0; index < changes->row_count && !ferror(stdout); index++) {
        tarc_row row = tarc_comparison_row(changes, index);
        print_csv_record(changes->columns, changes->column_count, &row);
    }
    tarc_comparison_free(changes);
}
