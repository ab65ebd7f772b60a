/* The first phase of every analysis: one pass over the events of some processes, which needs
 * nothing of the others. */
#ifndef TARC_ANALYSIS_PASS_H
#define TARC_ANALYSIS_PASS_H

#include "analysis/collectives.h"
#include "analysis/matching.h"
#include "analysis/operations.h"
#include "analysis/spans.h"
#include "analysis/turns.h"

/* Zero is new, and it must not move. Its owner may set `arrivals.take` and the stacks' watchers,
 * which get the visitor's context, and the fields of `keeps`. */
typedef struct pass {
    tarc_visitor visitor;
    bool (*keeps)(void *context, tarc_id region); /* optional: whose calls and spans it sees */
    void *keeps_context;
    const pace *pace; /* optional */

    turns turns;
    stacks stacks;
    spans spans;
    operations operations;
    postings postings;
    arrivals arrivals;
    channels channels; /* the second phase, for a visitor that wants whole messages */
    bool *counted;     /* by slot: it is between TailBegins and TailJoins */
    uint64_t *events;  /* by slot: how many came before the one at hand */
} pass;

/* Free it after any result. */
tarc_status pass_open(pass *self, const tarc_analysis *analysis, const char *activity);
void pass_free(pass *self);

/* Feeds all events. An owner may also take them from `turns` and feed them itself. */
tarc_status pass_read(pass *self);
tarc_status pass_feed(pass *self, const tarc_place *place, const tarc_event *event,
                      uint64_t number);
tarc_status pass_finish(pass *self);

#endif
