/* The changes from the first of two runs to the second, on standard output. */
#ifndef TOOLS_DIFF_OUTPUT_H
#define TOOLS_DIFF_OUTPUT_H

#include "stats/output.h"

/* For people: the top of every table, or one table in full. */
void print_what_changed(const statistics runs[2], const char *const paths[2]);
void print_changes(const statistics runs[2], const char *name);

/* `only` is NULL for all tables. */
void print_changes_json(const statistics runs[2], const char *only);
void print_changes_csv(const statistics runs[2], const char *name);

#endif
