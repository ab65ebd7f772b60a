/* An archive as processes, calls and messages, on which every other analysis stands. */
#ifndef TARC_ANALYSIS_WALK_H
#define TARC_ANALYSIS_WALK_H

#include <tarc/analysis/filter.h>

TARC_BEGIN_C

/* It never changes, so threads may share it. Close it after its results and before its reader. */
typedef struct tarc_analysis tarc_analysis;

typedef struct tarc_analysis_options /* Sized */ {
    /* Called often, by the thread that asked for the work. Returning false fails that work with
     * ECANCELED. */
    bool (*progress)(void *context, const char *activity, uint64_t done, uint64_t total);
    void *context;

    /* What the tables are about; NULL is all. A walk still gives every event. */
    const tarc_range *times;   /* in ticks, as events have them */
    const uint64_t *locations; /* their ids */
    size_t location_count;

    size_t threads; /* for the tables and tarc_verify(); 0 is as many as help */

    /* Chooses those of `times` and `locations` that are NULL. It must leave something. */
    const tarc_filter *filter;
} tarc_analysis_options;

/* For a caller whose own code cannot run meanwhile, such as an interpreter: with this as `progress`
 * and a tarc_progress as `context`, another thread may watch the work, and cancel it. */
typedef struct tarc_progress /* Frozen */ {
    uint64_t done, total;
    bool cancel;
} tarc_progress;

TARC_API bool tarc_progress_note(void *progress, const char *activity, uint64_t done,
                                 uint64_t total);

TARC_API tarc_status tarc_analysis_open_sized(tarc_reader *reader,
                                              const tarc_analysis_options *options,
                                              size_t options_size, tarc_analysis **analysis);
TARC_API void tarc_analysis_close(tarc_analysis *analysis);

/* `options` may be NULL. Here and below, a handle is NULL after a failure, and may be freed. */
static inline tarc_status tarc_analysis_open(tarc_reader *reader,
                                             const tarc_analysis_options *options,
                                             tarc_analysis **analysis)
{
    return tarc_analysis_open_sized(reader, options, sizeof *options, analysis);
}

/* The locations of one rank, also in a converted archive, where the reader sees one process in
 * all. They are numbered from 0, by world and rank. */
typedef struct tarc_process /* Owned */ {
    uint32_t index, world, rank;
    uint32_t first_slot, slots;
    uint64_t events;
} tarc_process;

typedef struct tarc_place /* Owned */ {
    const tarc_location_info *info;
    uint32_t index; /* info->index */
    uint32_t process;
    uint32_t slot; /* its position among all locations, sorted by process */
} tarc_place;

/* NULL past the end. */
TARC_API const tarc_process *tarc_analysis_process(const tarc_analysis *analysis, size_t index);
TARC_API const tarc_place *tarc_analysis_place(const tarc_analysis *analysis, size_t index);

/* What the options chose. The times lie between the archive's first event and its last. */
TARC_API tarc_range tarc_analysis_times(const tarc_analysis *analysis);
TARC_API bool tarc_analysis_selects(const tarc_analysis *analysis, const tarc_place *place);

/* A location whose times span over a year, or lie far from those of its world; or NULL. */
TARC_API tarc_status tarc_analysis_odd_clock(const tarc_analysis *analysis, const tarc_place **odd);

/* "complete", "unfinished", "incomplete" (events were dropped) or "damaged", as far as read. */
TARC_API const char *tarc_archive_state(tarc_reader *reader);

/* The value of a property, or NULL. */
TARC_API const char *tarc_archive_property(const tarc_reader *reader, const char *name);

enum {
    TARC_REGION_MPI = 1,
    TARC_REGION_POLLS = 2,     /* such as MPI_Test */
    TARC_REGION_CLOCK = 4,     /* MPI_Wtime */
    TARC_REGION_PROBES = 8,    /* and blocks */
    TARC_REGION_REQUESTS = 16, /* waits for or tests what other calls have started */
    TARC_REGION_ANY = 32,      /* and one of those is enough */
    TARC_REGION_IDLE = 64      /* waits for other threads of its process, as at a barrier */
};

/* Those of the above that hold for a region. */
TARC_API unsigned tarc_region_classes(const tarc_reader *reader, tarc_id region);

/* A stretch of time in which a call is on one location's stack. The calls that a task has open
 * leave the location when it is suspended, and come back on top of whatever is open where it
 * resumes. So a call may run in several slices, and the slices of a location always nest. */
typedef struct tarc_slice /* Owned */ {
    uint64_t begin, end;
    uint64_t inner_ticks;            /* spent in the slices above it that have ended */
    const struct tarc_slice *caller; /* and its callers: valid during the callback */
    uint64_t mark; /* the visitor's own: 0 at first, and kept from slice to slice of the call */
    tarc_id region;
    tarc_id calling_context; /* TARC_NO_ID for an Enter */
    uint32_t unwind_distance, depth;
    bool is_task;    /* it is a turn of a task that was created with this region */
    bool resumed;    /* it is not the call's first slice */
    bool still_open; /* it ends only because the location's events do */
    uint64_t site;   /* where the call was made, or 0 */
} tarc_slice;

/* What is not known is NULL, or 0. */
typedef struct tarc_site /* Frozen */ {
    const char *caller, *file;
    uint32_t line;
} tarc_site;

TARC_API tarc_site tarc_site_of(const tarc_reader *reader, uint64_t site);

/* What value `index` of a metric's events on a place is a sample of. */
typedef struct tarc_counter_info /* Frozen */ {
    const char *name; /* or NULL */
    const char *unit; /* or "" */
    double scale;
    tarc_id member;  /* TARC_NO_ID if nobody defined the metric with so many values */
    uint32_t mode;   /* a tarc_metric_mode */
    bool of_process; /* whichever thread samples it */
} tarc_counter_info;

TARC_API tarc_counter_info tarc_counter_of(const tarc_reader *reader, const tarc_place *place,
                                           tarc_id metric, size_t index);

/* That value of a Metric event, not yet scaled. */
TARC_API double tarc_sample_value(const tarc_event *event, size_t index);

/* A call that is on no stack. One that never ends lasts until the last event of its process. */
typedef struct tarc_span_info /* Owned */ {
    uint64_t id, begin, end;
    const tarc_place *began_on, *ended_on; /* NULL if that event is missing */
    uint64_t begin_number, end_number;     /* among those locations' readable events */
    uint64_t mark;                         /* the visitor's own, and 0 at first */
    const tarc_attribute *attributes;      /* of the beginning, and then of the end */
    uint32_t attribute_count;
    tarc_id region;
    bool reversed; /* its end has the earlier time, and was moved up to its beginning */
} tarc_span_info;

/* Where and when an event was, and in which call: TARC_NO_ID, beginning at `time`, for none. */
typedef struct tarc_moment /* Frozen */ {
    const tarc_place *place;
    uint64_t number; /* among the location's readable events, from 0 */
    uint64_t time, call_begin;
    tarc_id call;
} tarc_moment;

/* What an end means for the count by which messages are paired. All but the first occur only where
 * the beginning of a run was dropped. */
typedef enum tarc_pairing {
    TARC_PAIRING_NEXT,   /* it is the next on its channel */
    TARC_PAIRING_UNSURE, /* it counts, but its place among the dropped ends is unknown */
    TARC_PAIRING_NONE,   /* it does not count: it has been counted, or nothing of its process is */
    TARC_PAIRING_DROPPED /* it is no event, but stands for `dropped` ends */
} tarc_pairing;

typedef struct tarc_message_end /* Owned */ {
    tarc_moment at; /* the start of a send, or the completion of a receive */
    /* The completion of a non-blocking send, or the posting of such a receive. It has no place if
     * there was none, or the request had lost its turn. */
    tarc_moment second;
    const tarc_place *peer; /* the main location of the other process; NULL if it is unknown */
    uint64_t bytes;
    tarc_id communicator;
    uint32_t tag, peer_rank;
    bool sends, blocking;
    bool partner_dropped; /* it comes alone since the beginning of the run was dropped */
    tarc_pairing pairing;
    uint64_t dropped;
    uint64_t request; /* its id, if `second` has a place */
    bool probed; /* a probe took the message, and is `second`; also `at`, if nothing followed */
} tarc_message_end;

/* A read, write or flush that has completed. */
typedef struct tarc_io_operation /* Owned */ {
    const tarc_place *place; /* of its completion */
    uint64_t begin, end;
    uint64_t bytes;               /* 0 if it failed */
    const char *file, *interface; /* as in the table "io"; the second may be NULL */
    tarc_id handle;
    uint32_t mode; /* a tarc_io_operation_mode */
} tarc_io_operation;

/* Each callback may be NULL, and ends the walk with any status but TARC_OK. Events come in time
 * order within a process, and roughly so between processes. */
typedef struct tarc_visitor /* Sized */ {
    void *context;
    size_t first_process, processes; /* 0 processes are all from the first on */

    tarc_status (*event)(void *context, const tarc_place *place, const tarc_event *event);

    /* Every slice that begins also ends, never before its beginning. One that is never left ends
     * with its caller, its task or its location. */
    tarc_status (*begin)(void *context, const tarc_place *place, tarc_slice *slice);
    tarc_status (*end)(void *context, const tarc_place *place, tarc_slice *slice);

    /* A Leave without its Enter; or if `entered`, the beginning of a slice that is never left. */
    tarc_status (*unbalanced)(void *context, const tarc_place *place, tarc_id region, uint64_t time,
                              bool entered);

    /* A process's sends, and its receives, each in the order of posting and some time after their
     * events. For one communicator, tag and two processes, the n-th of each belong together,
     * if they are counted as their `pairing` says. */
    tarc_status (*message_end)(void *context, const tarc_message_end *end);

    /* Those pairs, among the processes of this walk. An end without a partner comes with NULL. */
    tarc_status (*message)(void *context, const tarc_message_end *send,
                           const tarc_message_end *receive);

    /* Every span that begins also ends. An end without a beginning comes some time later. */
    tarc_status (*span_begin)(void *context, tarc_span_info *span);
    tarc_status (*span_end)(void *context, tarc_span_info *span);

    tarc_status (*io)(void *context, const tarc_io_operation *operation);
} tarc_visitor;

TARC_API tarc_status tarc_walk_sized(const tarc_analysis *analysis, const tarc_visitor *visitor,
                                     size_t visitor_size);

static inline tarc_status tarc_walk(const tarc_analysis *analysis, const tarc_visitor *visitor)
{
    return tarc_walk_sized(analysis, visitor, sizeof *visitor);
}

/* What must change, besides dropping the events outside it, so that a stretch of time has the same
 * calls and pairs as in the whole. doc/merge.md has the rules. */
typedef struct tarc_cut tarc_cut;

typedef struct tarc_cut_options /* Sized */ {
    uint64_t from, to; /* in ticks, as events have them; both are included */
    bool (*keeps)(void *context, tarc_id region); /* unless NULL: whose calls and spans stay */
    void *context;
} tarc_cut_options;

TARC_API tarc_status tarc_cut_plan_sized(const tarc_analysis *analysis,
                                         const tarc_cut_options *options, size_t options_size,
                                         tarc_cut **cut);

static inline tarc_status tarc_cut_plan(const tarc_analysis *analysis,
                                        const tarc_cut_options *options, tarc_cut **cut)
{
    return tarc_cut_plan_sized(analysis, options, sizeof *options, cut);
}

TARC_API void tarc_cut_free(tarc_cut *cut);

/* The edits of a location, in order, or NULL past the last. */
TARC_API const tarc_edit *tarc_cut_edit(const tarc_cut *cut, size_t location_index, size_t index);

/* How many of its sends, receives and collectives are dropped, for a partner before the cut. */
TARC_API uint64_t tarc_cut_orphans(const tarc_cut *cut, size_t location_index);

TARC_END_C

#endif
