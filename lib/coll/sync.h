/* Measures how far each rank's monotonic clock is from the root's, edge by edge down the tree. */
#ifndef TARC_COLL_SYNC_H
#define TARC_COLL_SYNC_H

#include "coll/team.h"
#include "format/statement.h"

/* Collective. Afterwards point->offset, added to this rank's clock, gives the root's. Ranks with
 * the same `domain` share a clock, and exchange only two messages. */
tarc_status team_sync_clocks(team *ranks, uint64_t domain, clock_point *point);

#endif
