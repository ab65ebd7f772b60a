/* The files of a bounded tail. */
#include "store/follow.h"
#include "store/layout.h"

#include <unistd.h>

static tarc_status add_segment(void *numbers, const layout_entry *entry)
{
    NEED(entry->kind != ENTRY_SEGMENT || ARRAY_PUSH(*(segment_numbers *)numbers, entry->number));
    return TARC_OK;
}

static int compare_numbers(const void *left, const void *right)
{
    ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
    return 0;
}

tarc_status store_list_segments(const part_place *part, segment_numbers *numbers)
{
    TRY(layout_walk(part, ENTRY_PART, ENTRY_STREAM_SHARD, add_segment, numbers));
    SORT(*numbers, compare_numbers);
    return TARC_OK;
}

static tarc_status remove_segment(const part_place *part, uint64_t number)
{
    const char *path = STREAM_NAME(part, SEGMENT_STREAM(number));
    return unlink(path) == 0 ? TARC_OK : fail_system("remove", path);
}

tarc_status store_remove_segment(const part_place *part, uint64_t number)
{
    tarc_status status = FOLLOWING(part->archive, remove_segment(part, number));
    return status == TARC_ERROR_NOT_FOUND ? TARC_OK : status;
}

tarc_status store_sync_segments(const part_place *part)
{
    segment_numbers numbers = {0};
    tarc_status status = store_list_segments(part, &numbers);
    for (size_t i = 0; i < numbers.count && status == TARC_OK; i++) {
        status = file_sync(STREAM_NAME(part, SEGMENT_STREAM(numbers.at[i])));
        status = status == TARC_ERROR_NOT_FOUND ? TARC_OK : status; /* it was dropped meanwhile */
    }
    free(numbers.at);
    return status;
}
