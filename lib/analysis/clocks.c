/* Times that cannot be of the same clock as the rest. */
#include "analysis/topology.h"

enum { LEAST_GAP_SECONDS = 60, GAP_TO_REST = 1000, LONGEST_RUN_SECONDS = 366 * 24 * 3600 };

typedef const tarc_place *lifetime;

static int by_beginning(const void *left, const void *right)
{
    const tarc_location_info *a = (*(const lifetime *)left)->info,
                             *b = (*(const lifetime *)right)->info;
    ORDER(a->world, b->world);
    ORDER(a->first_time, b->first_time);
    ORDER(a->index, b->index);
    return 0;
}

/* Looks for a long gap in which no location of a world lives, and names its side with fewer events.
 */
static const tarc_place *find_apart(const lifetime *sorted, size_t count, double least_gap)
{
    double covered = 0, events = 0, events_before = 0;
    uint64_t reached = sorted[0]->info->first_time, widest = 0;
    size_t after = 0;
    for (size_t i = 0; i < count; i++) {
        const tarc_location_info *info = sorted[i]->info;
        if (info->first_time > reached && info->first_time - reached > widest) {
            widest = info->first_time - reached;
            after = i;
            events_before = events;
        }
        reached = info->first_time > reached ? info->first_time : reached;
        covered += info->last_time > reached ? (double)(info->last_time - reached) : 0;
        reached = info->last_time > reached ? info->last_time : reached;
        events += (double)info->events;
    }
    if ((double)widest < least_gap || (double)widest < GAP_TO_REST * covered || covered == 0)
        return NULL;
    return sorted[2 * events_before < events ? 0 : after];
}

tarc_status tarc_analysis_odd_clock(const tarc_analysis *analysis, const tarc_place **odd)
{
    *odd = NULL;
    TRY(require_analysis(analysis));
    double second = (double)analysis->summary->ticks_per_second;
    ARRAY(lifetime) all = {0};
    NEED(all.at = calloc(analysis->place_count + 1, sizeof(lifetime)));
    for (size_t i = 0; i < analysis->place_count && !*odd; i++) {
        const tarc_location_info *info = analysis->places[i].info;
        if (info->events == 0)
            continue;
        all.at[all.count++] = &analysis->places[i];
        if ((double)(info->last_time - info->first_time) > LONGEST_RUN_SECONDS * second)
            *odd = &analysis->places[i];
    }
    SORT(all, by_beginning);
    for (size_t first = 0, end; first < all.count && !*odd; first = end) {
        for (end = first;
             end < all.count && all.at[end]->info->world == all.at[first]->info->world;)
            end++;
        *odd = find_apart(all.at + first, end - first, LEAST_GAP_SECONDS * second);
    }
    free(all.at);
    return TARC_OK;
}
