/* Finds the time that calls spent waiting for messages that had not been sent yet.
 *
 * A call that completes several receives, such as MPI_Waitall, waits once, for the last sender. */
#ifndef TOOLS_STATS_LATE_SENDERS_H
#define TOOLS_STATS_LATE_SENDERS_H

#include "analysis/matching.h"
#include "waits.h"

typedef struct late_senders late_senders;

late_senders *late_senders_new(const topology *topology, region_list *regions, waits *waits);

/* A blocking probe has ended. The location's next receive is taken to be what it waited for. */
void late_senders_probed(late_senders *self, const place *place, const slice *probe, uint64_t end);

/* A receive completes in `call`, which may be NULL. To be told before the matcher is. */
void late_senders_received(late_senders *self, const place *place, const slice *call);

/* The matcher has reported that receive. `send` may be NULL. */
void late_senders_matched(late_senders *self, const message_end *send, const message_end *receive);

/* After the matcher has finished. Frees `self`. */
void late_senders_finish(late_senders *self);

#endif
