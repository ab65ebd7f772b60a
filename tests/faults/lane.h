/* The events of a lane. The time of each tells its lane and its number. */
#ifndef TARC_TESTS_FAULTS_LANE_H
#define TARC_TESTS_FAULTS_LANE_H

#include "common.h"

enum {
    ROUND_EVENTS = 8,
    EVENTS_PER_NAME = 64 * ROUND_EVENTS,
    LARGE_EVENT = 1205,
    LARGE_ITEMS = 5000
};
enum { LANE_SHIFT = 48, INDEX_SHIFT = 10, NAME_BYTES = 48 };

static inline uint64_t lane_of(uint64_t time)
{
    return time >> LANE_SHIFT;
}

static inline void region_name(char name[NAME_BYTES], uint64_t lane, uint64_t index)
{
    snprintf(name, NAME_BYTES, "lane %" PRIu64 " step %" PRIu64, lane, index / EVENTS_PER_NAME);
}

static inline size_t depth_before(uint64_t index)
{
    static const size_t depths[ROUND_EVENTS] = {0, 1, 2, 2, 1, 2, 2, 1};
    return depths[index % ROUND_EVENTS];
}

typedef struct {
    tarc_event event;
    uint64_t fields[8];
    tarc_attribute attribute;
} lane_event;

/* One event in a lane is larger than a buffer that has grown once. */
static inline void lane_event_make(lane_event *made, uint64_t lane, uint64_t index, tarc_id region)
{
    static const uint32_t kinds[ROUND_EVENTS] = {
        TARC_EVENT_ENTER, TARC_EVENT_ENTER,    TARC_EVENT_MPI_SEND, TARC_EVENT_LEAVE,
        TARC_EVENT_ENTER, TARC_EVENT_TASK_END, TARC_EVENT_LEAVE,    TARC_EVENT_LEAVE};
    static const uint64_t many[LARGE_ITEMS];
    uint64_t noise = scramble(lane << LANE_SHIFT | index);
    *made = (lane_event){
        .event = {.time = lane << LANE_SHIFT | index << INDEX_SHIFT | noise % (1 << INDEX_SHIFT),
                  .kind = kinds[index % ROUND_EVENTS],
                  .fields = made->fields,
                  .attributes = &made->attribute,
                  .attribute_count = index % ROUND_EVENTS == 4},
        .fields = {region, TARC_NO_ID, index % 7, noise >> 40},
        .attribute = {TARC_NO_ID, TARC_TYPE_UINT64, index}};
    if (made->event.kind != TARC_EVENT_ENTER && made->event.kind != TARC_EVENT_LEAVE)
        made->fields[0] = index;
    if (index == LARGE_EVENT) {
        made->event.kind = TARC_EVENT_PROGRAM_BEGIN;
        made->event.items = many;
        made->event.item_count = LARGE_ITEMS;
        made->fields[0] = TARC_NO_ID;
    }
}

#endif
