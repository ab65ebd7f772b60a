#include "rank_set.h"

#include "common/text.h"

#include <inttypes.h>

enum { MOST_RANGES_SHOWN = 32 };

char *rank_set_text(const tarc_reader *reader, const tarc_ranges *set)
{
    text_buffer result;
    FILE *stream = text_begin(&result);
    for (size_t next = 0; next < set->count;) {
        uint64_t world = set->at[next].first >> 32;
        (void)fputs(next ? " and " : "", stream);
        tarc_ranges part = {0};
        for (; next < set->count && set->at[next].first >> 32 == world; next++)
            APPEND(part, (tarc_range){(uint32_t)set->at[next].first, (uint32_t)set->at[next].last});
        char *list = ranges_text(&part, MOST_RANGES_SHOWN);
        (void)fprintf(stream, "%s %s", ranges_size(&part) == 1 ? "rank" : "ranks", list);
        if (part.count > MOST_RANGES_SHOWN)
            (void)fprintf(stream, " (%" PRIu64 " in all)", ranges_size(&part));
        if (tarc_reader_summary(reader)->worlds > 1)
            (void)fprintf(stream, " of world %" PRIu64, world);
        free(list);
        free(part.at);
    }
    return text_end(&result);
}

char *rank_text(const tarc_reader *reader, uint64_t rank)
{
    return rank_set_text(reader, &(tarc_ranges){&(tarc_range){rank, rank}, 1, 1});
}

json_object *rank_set_json(const tarc_ranges *set)
{
    json_object *list = must_have(json_object_new_array());
    for (size_t i = 0; i < set->count; i++) {
        json_object *entry = json_append(list, json_new_object());
        json_put(entry, "world", json_count(set->at[i].first >> 32));
        json_put(entry, "first", json_count((uint32_t)set->at[i].first));
        json_put(entry, "last", json_count((uint32_t)set->at[i].last));
    }
    return list;
}

json_object *rank_json(uint64_t rank)
{
    if (rank == TARC_NO_WORLD_RANK)
        return NULL;
    json_object *object = json_new_object();
    json_put(object, "world", json_count(rank >> 32));
    json_put(object, "rank", json_count((uint32_t)rank));
    return object;
}
