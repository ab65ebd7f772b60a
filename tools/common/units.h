/* Numbers as people read them. Use a result within its expression: human_bytes(size).text. */
#ifndef TOOLS_UNITS_H
#define TOOLS_UNITS_H

#include <stdint.h>
#include <tarc/reader.h>

typedef struct short_text {
    char text[48];
} short_text;

short_text human_count(uint64_t count);      /* 1,234,567 */
short_text human_bytes(uint64_t bytes);      /* 512 B, 1.18 MiB */
short_text human_seconds(double seconds);    /* 840 ns, 12.5 ms, 3 min 20 s */
short_text human_real(double number);        /* 0.125, 1,234, 1.3e+09 */
short_text human_date(uint64_t nanoseconds); /* since 1970, as 2025-01-31T09:30:00Z */
short_text exact_real(double number);        /* the shortest that reads back the same */

/* "1 event", "2,048 events", for a short noun whose plural ends in s or es. */
short_text counted(uint64_t count, const char *noun);

/* A length of time in an archive's ticks, and the time of an event since the first one. */
double ticks_to_seconds(const tarc_summary *summary, uint64_t ticks);
double seconds_from_start(const tarc_summary *summary, uint64_t time);

#endif
