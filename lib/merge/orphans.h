/* The events of a cut whose other side lies before it: the receive of a message that was in flight,
 * or the end of a collective that another member had left. Readers pair these by counting, so one
 * that stayed would shift every later pair. */
#ifndef TARC_MERGE_ORPHANS_H
#define TARC_MERGE_ORPHANS_H

#include "merge/selection.h"

typedef struct orphans {
    key_map events;      /* by location index and the event's number there */
    uint64_t operations; /* a collective has two events */
} orphans;

/* Fills a zeroed set, to be freed after any result. */
tarc_status orphans_find(orphans *found, conversion *run, tarc_reader *reader,
                         const selection *chosen);
void orphans_free(orphans *found);

/* `number` counts the location's readable events from 0. */
bool is_orphan(const orphans *found, size_t location, uint64_t number);

#endif
