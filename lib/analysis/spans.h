/* Pairs the two events of each span, whichever threads of a process wrote them, and calls a
 * visitor's `span_begin` and `span_end`. Memory follows the spans that are open, up to a bound. */
#ifndef TARC_ANALYSIS_SPANS_H
#define TARC_ANALYSIS_SPANS_H

#include "analysis/topology.h"

/* Zero but for the first two fields is new. */
typedef struct spans {
    const extent *extent;
    const tarc_visitor *visitor;

    key_map halves; /* by process and id: spans of which one event has come */
    struct half_span *oldest, *newest, *spare;
    arena memory;
    uint64_t *last_times; /* by process, from the first span on */
} spans;

static inline bool is_span_kind(uint32_t kind)
{
    return kind == TARC_EVENT_SPAN_BEGIN || kind == TARC_EVENT_SPAN_END;
}

/* Takes an event of those kinds. */
tarc_status spans_feed(spans *self, const tarc_place *place, const tarc_event *event,
                       uint64_t number);

/* Ends what is still open with its process, but no later than `last_times` says for that. */
tarc_status spans_finish(spans *self, const uint64_t *last_times);
void spans_free(spans *self);

#endif
