/* Finds the time that calls spent waiting for the other end of a message to begin.
 *
 * A call that completes several messages, such as MPI_Waitall, waits once, for the last partner. */
#ifndef TOOLS_STATS_LATE_PARTNERS_H
#define TOOLS_STATS_LATE_PARTNERS_H

#include "analysis/matching.h"
#include "waits.h"

typedef struct late_partners late_partners;

late_partners *late_partners_new(const topology *topology, region_list *regions, waits *waits);

/* Takes MpiSend, MpiIsendComplete, MpiRecv and MpiIrecv, with the call around it or NULL, before
 * the matcher does. */
void late_partners_take(late_partners *self, const place *place, const tarc_event *event,
                        const slice *call);

/* A call has ended whose region has `may_wait_until_end` set. */
void late_partners_end_call(late_partners *self, const place *place, const slice *call,
                            uint64_t time);

/* Takes what the matcher reports. */
void late_partners_match(late_partners *self, const message_end *send, const message_end *receive);

/* After the matcher and the stacks have finished. Frees `self`. */
void late_partners_finish(late_partners *self);

#endif
