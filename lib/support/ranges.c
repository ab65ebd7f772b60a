#include "support/ranges.h"

#include "support/array.h"

bool ranges_add(tarc_ranges *set, uint64_t first, uint64_t last)
{
    tarc_range *latest = set->count ? &set->at[set->count - 1] : NULL;
    if (!latest || first < latest->first || (first > latest->last && first - latest->last > 1))
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): room means memory */
        return ARRAY_PUSH(*set, (tarc_range){first, last});
    if (last > latest->last)
        latest->last = last;
    return true;
}

static int by_first(const void *left, const void *right)
{
    const tarc_range *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

void ranges_tidy(tarc_ranges *set)
{
    size_t count = set->count;
    SORT(*set, by_first);
    set->count = 0;
    for (size_t i = 0; i < count; i++)
        ranges_add(set, set->at[i].first, set->at[i].last);
}

bool ranges_remove(tarc_ranges *set, tarc_ranges *unwanted)
{
    ranges_tidy(set);
    ranges_tidy(unwanted);
    tarc_ranges kept = {0};
    if (!ARRAY_RESERVE(kept, set->count + unwanted->count))
        return false;
    for (size_t i = 0, next = 0; i < set->count; i++) {
        tarc_range rest = set->at[i];
        bool used_up = false;
        for (; next < unwanted->count && unwanted->at[next].first <= rest.last; next++) {
            tarc_range gap = unwanted->at[next];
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
    return true;
}

bool ranges_contain(const tarc_ranges *set, uint64_t number)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->at[i].first <= number && number <= set->at[i].last)
            return true;
    return false;
}

uint64_t ranges_size(const tarc_ranges *set)
{
    uint64_t size = 0;
    for (size_t i = 0; i < set->count; i++)
        size += set->at[i].last - set->at[i].first + 1;
    return size;
}
