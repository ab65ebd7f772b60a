/* An archive's locations and processes, numbered from 0 so that analyses can use arrays. */
#ifndef TARC_ANALYSIS_TOPOLOGY_H
#define TARC_ANALYSIS_TOPOLOGY_H

#include "analysis/sites.h"
#include "analysis/tails.h"
#include "support/map.h"

struct tarc_analysis {
    tarc_reader *reader;
    const tarc_summary *summary;
    tarc_analysis_options options;
    tarc_place *places; /* in the reader's order */
    size_t place_count;
    ARRAY(tarc_process) processes;
    uint64_t *ids; /* by slot */
    key_map places_by_id;
    tails tails;
    site_attributes site_attributes;

    tarc_range times; /* that the tables are about; 0 to UINT64_MAX for all */
    bool *left_out;   /* by index, or NULL */
    bool is_filtered; /* by either */
};

/* Some processes in a row, and their locations. */
typedef struct extent {
    const tarc_analysis *analysis;
    size_t first_process, processes, first_slot, slots;
} extent;

/* 0 processes are all from the first on. */
tarc_status extent_of(const tarc_analysis *analysis, size_t first, size_t processes, extent *found);

/* The place of a location that the reader has, such as an event's. */
static inline const tarc_place *place_of(const tarc_analysis *analysis, uint64_t location)
{
    if (location < analysis->place_count && analysis->places[location].info->id == location)
        return &analysis->places[location];
    return key_map_probe(&analysis->places_by_id, (tarc_key){location, 0})->pointer;
}

/* tarc_reader_peer() and tarc_reader_group_member(), as places: NULL if they are unknown. */
const tarc_place *peer_of(const tarc_analysis *analysis, const tarc_place *from,
                          tarc_id communicator, uint32_t rank);
const tarc_place *member_of(const tarc_analysis *analysis, const tarc_definition *group,
                            uint32_t rank);

static inline bool is_selected(const tarc_analysis *analysis, const tarc_place *place)
{
    return !analysis->left_out || !analysis->left_out[place->index];
}

/* Whether the tables count what a location did from `begin` to `end`, and how much of it. */
static inline bool is_counted_in(const tarc_analysis *analysis, const tarc_place *place,
                                 uint64_t begin, uint64_t end)
{
    return is_selected(analysis, place) && begin <= analysis->times.last &&
           end >= analysis->times.first;
}

static inline uint64_t clipped(const tarc_analysis *analysis, uint64_t time)
{
    tarc_range times = analysis->times;
    return time < times.first ? times.first : time > times.last ? times.last : time;
}

static inline uint64_t counted_ticks(const tarc_analysis *analysis, const tarc_place *place,
                                     uint64_t begin, uint64_t end)
{
    return is_selected(analysis, place) ? clipped(analysis, end) - clipped(analysis, begin) : 0;
}

/* How many ends of messages, or arrivals at collectives, may wait for their partners at once. */
static inline size_t most_in_flight(const tarc_analysis *analysis)
{
    return (1 << 17) + 512 * analysis->processes.count;
}

/* Fails if the caller cancels. */
tarc_status show_progress(const tarc_analysis *analysis, const char *activity, uint64_t done,
                          uint64_t total);

/* A failed open leaves NULL. */
static inline tarc_status require_analysis(const tarc_analysis *analysis)
{
    if (analysis)
        return TARC_OK;
    tarc_set_error(TARC_ERROR_ARGUMENT, 0, "the analysis is not open");
    return TARC_ERROR_ARGUMENT;
}

#endif
