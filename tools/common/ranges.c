#include "ranges.h"

#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SEPARATORS ", \t\n"

static bool take_number(const char **text, uint64_t *number)
{
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoumax(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool take_range(const char **text, tarc_range *taken)
{
    if (!take_number(text, &taken->first))
        return false;
    taken->last = taken->first;
    const char *next = *text + strspn(*text, " ");
    size_t dash = *next == '-' ? 1 : strncmp(next, "..", 2) == 0 ? 2 : 0;
    if (dash == 0)
        return true;
    *text = next + dash;
    return take_number(text, &taken->last);
}

void ranges_parse(tarc_ranges *set, const char *option, const char *text)
{
    const char *next = text + strspn(text, SEPARATORS);
    do {
        tarc_range taken;
        if (!take_range(&next, &taken))
            usage_error("%s: '%s' is not a list of numbers, such as 0,2,8-15", option, text);
        if (taken.first > taken.last)
            usage_error("%s: %" PRIu64 "-%" PRIu64 " runs backwards", option, taken.first,
                        taken.last);
        APPEND(*set, taken);
        next += strspn(next, SEPARATORS);
    } while (*next);
}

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
