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

static bool take_range(const char **text, range *taken)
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

void ranges_parse(ranges *set, const char *option, const char *text)
{
    const char *next = text + strspn(text, SEPARATORS);
    do {
        range taken;
        if (!take_range(&next, &taken))
            usage_error("%s: '%s' is not a list of numbers, such as 0,2,8-15", option, text);
        if (taken.first > taken.last)
            usage_error("%s: %" PRIu64 "-%" PRIu64 " runs backwards", option, taken.first,
                        taken.last);
        APPEND(*set, taken);
        next += strspn(next, SEPARATORS);
    } while (*next);
}

void ranges_add(ranges *set, uint64_t first, uint64_t last)
{
    range *latest = set->count ? &set->at[set->count - 1] : NULL;
    if (!latest || first < latest->first || (first > latest->last && first - latest->last > 1))
        APPEND(*set, (range){first, last});
    else if (last > latest->last)
        latest->last = last;
}

static int by_first(const void *left, const void *right)
{
    const range *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

void ranges_tidy(ranges *set)
{
    size_t count = set->count;
    if (count > 1)
        qsort(set->at, count, sizeof *set->at, by_first);
    set->count = 0;
    for (size_t i = 0; i < count; i++)
        ranges_add(set, set->at[i].first, set->at[i].last);
}

void ranges_remove(ranges *set, ranges *unwanted)
{
    ranges_tidy(set);
    ranges_tidy(unwanted);
    ranges kept = {0};
    for (size_t i = 0, next = 0; i < set->count; i++) {
        range rest = set->at[i];
        bool used_up = false;
        for (; next < unwanted->count && unwanted->at[next].first <= rest.last; next++) {
            range gap = unwanted->at[next];
            if (gap.first > rest.first)
                ranges_add(&kept, rest.first, gap.first - 1);
            used_up = gap.last >= rest.last;
            if (used_up)
                break;
            if (gap.last >= rest.first)
                rest.first = gap.last + 1;
        }
        if (!used_up)
            ranges_add(&kept, rest.first, rest.last);
    }
    free(set->at);
    *set = kept;
}

bool ranges_contain(const ranges *set, uint64_t number)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->at[i].first <= number && number <= set->at[i].last)
            return true;
    return false;
}

uint64_t ranges_size(const ranges *set)
{
    uint64_t size = 0;
    for (size_t i = 0; i < set->count; i++)
        size += set->at[i].last - set->at[i].first + 1;
    return size;
}

char *ranges_text(const ranges *set, size_t most)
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
