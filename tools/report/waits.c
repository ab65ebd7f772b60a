#include "waits.h"

#include "budget.h"
#include "targets.h"

#include <string.h>

static uint64_t culprit_row(const rows *rows, const tarc_place *place, json_object *strangers,
                            key_map *known)
{
    if (rows->by_place[place->index])
        return rows->by_place[place->index]->row;
    map_entry *entry = map_insert(known, (tarc_key){place->process, 0});
    if (entry->number == 0) {
        const tarc_process *rank = tarc_analysis_process(rows->all->analysis, place->process);
        json_append(strangers, page_text(rank_label(rows->all, rank).text, LONGEST_LABEL));
        entry->number = known->count;
    }
    return rows->count + entry->number - 1;
}

static target longest_wait(const rows *rows, size_t table_row)
{
    static const char *const causes[] = {"late_sender", "late_receiver", "late_arrival"};
    const tarc_stats *stats = rows->all->stats;
    const tarc_process *late = tarc_stats_cell(stats, "waits", table_row, "late_rank").process;
    const char *cause = tarc_stats_cell(stats, "waits", table_row, "cause").name;
    const char *region = tarc_stats_cell(stats, "waits", table_row, "region").name;
    const tarc_wait *wait;
    for (size_t i = 0; (wait = tarc_stats_wait(stats, i)); i++) {
        const track *waiter = rows->by_place[wait->waiter->index];
        if (!waiter || wait->culprit->process != late->index ||
            strcmp(causes[wait->kind], cause) != 0)
            continue;
        const char *call =
            tarc_stats_cell(stats, "regions", tarc_stats_region_row(stats, wait->call), "region")
                .name;
        if (call && region ? strcmp(call, region) == 0 : call == region)
            return (target){on_axis(&rows->axis, wait->begin), on_axis(&rows->axis, wait->end),
                            waiter->row, .exists = true};
    }
    return (target){0};
}

void put_waits(json_object *timeline, const rows *rows, json_object *table)
{
    json_object *list = json_put_array(timeline, "waits");
    json_object *strangers = json_put_array(timeline, "strangers");
    key_map known = {0};
    const tarc_wait *wait;
    for (size_t i = 0; (wait = tarc_stats_wait(rows->all->stats, i)); i++) {
        const track *waiter = rows->by_place[wait->waiter->index];
        if (!waiter || (!rows->by_place[wait->culprit->index] && known.count == MOST_STRANGERS))
            continue;
        uint64_t begin = on_axis(&rows->axis, wait->begin);
        json_append(list, json_count(wait->kind));
        json_append(list, json_count(waiter->row));
        json_append(list, json_count(culprit_row(rows, wait->culprit, strangers, &known)));
        json_append(list, json_count(begin));
        json_append(list, json_count(on_axis(&rows->axis, wait->end) - begin));
    }
    key_map_free(&known);
    for (size_t i = 0; i < json_object_array_length(table); i++) {
        target longest = longest_wait(rows, i);
        put_target(json_object_array_get_idx(table, i), &longest);
    }
}
