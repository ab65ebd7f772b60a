/* The tracer's only output. */
#ifndef PMPI_WARN_H
#define PMPI_WARN_H

/* One line on standard error, from this process. */
void warn_here(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for what every rank finds out on its own: one process of the job on each host says it.
 * The format tells one warning from another. */
void warn_once(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
