/* Finds the time that calls spent waiting for the other end of a message to begin.
 *
 * A call that completes several messages, such as MPI_Waitall, waits once, for the last partner. */
#ifndef TARC_ANALYSIS_LATE_PARTNERS_H
#define TARC_ANALYSIS_LATE_PARTNERS_H

#include "analysis/stats/profile.h"
#include "analysis/stats/waits.h"

/* Zero but for `waits` is new. */
typedef struct late_partners {
    waits *waits;
    key_map calls;
} late_partners;

/* A call is settled when both it and all its messages have come, in whichever order. */
tarc_status late_partners_add_call(late_partners *self, const completion *call);
tarc_status late_partners_add_message(late_partners *self, const tarc_message_end *send,
                                      const tarc_message_end *receive);

/* For a member of a non-blocking collective, and the one that it waited for or NULL. */
tarc_status late_partners_add_arrival(late_partners *self, const arrival *member,
                                      const arrival *awaited);

/* For an end whose partner is unknown, as the beginning of the run was dropped. */
tarc_status late_partners_add_unpaired(late_partners *self, const tarc_message_end *end);
tarc_status late_partners_finish(late_partners *self);
void late_partners_free(late_partners *self);

#endif
