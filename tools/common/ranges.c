#include "ranges.h"

#include "text.h"

#include <inttypes.h>
#include <stdio.h>

char *ranges_text(const tarc_ranges *set, size_t most)
{
    text_buffer text;
    FILE *stream = text_begin(&text);
    for (size_t i = 0; i < set->count && i < most; i++) {
        (void)fprintf(stream, "%s%" PRIu64, i ? "," : "", set->at[i].first);
        if (set->at[i].last > set->at[i].first)
            (void)fprintf(stream, "-%" PRIu64, set->at[i].last);
    }
    if (set->count > most)
        (void)fputs(",...", stream);
    return text_end(&text);
}
