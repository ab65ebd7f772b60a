/* What is wrong with a run: the findings of `tarc verify`, and the diagnosis of `tarc stuck`. */
#ifndef TARC_ANALYSIS_CHECKS_H
#define TARC_ANALYSIS_CHECKS_H

#include <tarc/analysis/walk.h>
#include <tarc/records.h>

TARC_BEGIN_C

typedef enum tarc_finding_kind {
    TARC_FINDING_STEP_BACK,
    TARC_FINDING_UNMATCHED_LEAVE,
    TARC_FINDING_UNMATCHED_ENTER,
    TARC_FINDING_UNMATCHED_SEND,
    TARC_FINDING_UNMATCHED_RECEIVE,
    TARC_FINDING_REVERSED_MESSAGE,
    TARC_FINDING_UNDEFINED_REFERENCE,
    TARC_FINDING_UNMATCHED_SPAN_BEGIN,
    TARC_FINDING_UNMATCHED_SPAN_END
} tarc_finding_kind;

typedef struct tarc_finding /* Owned */ {
    const tarc_place *place;
    uint64_t time;
    uint64_t later_time; /* of the event before a step back, or of a reversed message's send */
    uint64_t number;     /* of the event that steps back, from 0 */
    uint32_t event_kind; /* that has the undefined reference */
    tarc_space space;    /* and id: that reference, or the region, or the communicator */
    uint64_t id, bytes;
    uint32_t tag, peer_rank;
    bool peer_is_known;
} tarc_finding;

typedef struct tarc_findings /* Owned */ {
    uint64_t events;
    uint64_t messages;      /* with both ends */
    uint64_t open_receives; /* posted, and neither completed nor cancelled */
    uint64_t moved_calls;   /* an unmatched Enter and Leave of one region, on two threads */
    uint64_t given_up;      /* unmatched ends whose partners were not waited for any longer */
} tarc_findings;

/* Reads every event, and finds what makes no sense in an archive whose bytes may well be right. */
TARC_API tarc_status tarc_verify(const tarc_analysis *analysis, tarc_findings **findings);
TARC_API void tarc_findings_free(tarc_findings *findings);
TARC_API uint64_t tarc_findings_count(const tarc_findings *findings, tarc_finding_kind kind);

/* The earliest few of a kind, or NULL past the last. */
TARC_API const tarc_finding *tarc_findings_example(const tarc_findings *findings,
                                                   tarc_finding_kind kind, size_t index);

/* A rank of any world, as one number. */
#define TARC_WORLD_RANK(world, rank) ((uint64_t)(world) << 32 | (rank))
#define TARC_NO_WORLD_RANK UINT64_MAX

/* Who rank `rank` of a communicator is to `from`, even if it never started. */
TARC_API uint64_t tarc_world_rank_of_peer(const tarc_reader *reader, const tarc_location_info *from,
                                          tarc_id communicator, uint32_t rank);

/* An array that the library owns. Its layout is frozen, and `capacity` is the library's affair. */
#define TARC_LIST(type)                                                                            \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        size_t count, capacity;                                                                    \
    }

typedef enum tarc_thread_state {
    TARC_THREAD_RUNNING, /* or blocked on something that the trace does not show */
    TARC_THREAD_WAITING,
    TARC_THREAD_POLLING,
    TARC_THREAD_FINISHED
} tarc_thread_state;

typedef TARC_LIST(tarc_waits_for_fields) tarc_waits_for_list;

typedef struct tarc_thread /* Owned */ {
    const tarc_place *place;
    tarc_thread_state state;
    tarc_liveness process;
    bool alone;                        /* no other thread of its process is listed */
    TARC_LIST(tarc_open_region) stack; /* the outermost TARC_MAX_STACK_DEPTH */
    tarc_id call;                      /* the one that it is in or polls with, or TARC_NO_ID */
    tarc_id last_call;                 /* the last that it left, or TARC_NO_ID */
    tarc_waits_for_list waits;
    bool any_will_do; /* one of the waits is enough, as in MPI_Waitany */

    uint64_t since;     /* when it came to this state, or TARC_NO_TIME without events */
    uint64_t until;     /* now if its process lives, or else the archive's last event */
    bool by_wall_clock; /* which of the two */
    bool at_least;      /* it has polled for as far back as was read */

    uint64_t site; /* of `call`, or without one of `last_call`, for tarc_site_of() */
} tarc_thread;

/* A collective that some thread waits in. Members that have left it are in none of the sets. */
typedef struct tarc_stalled /* Owned */ {
    tarc_waits_for_fields wait;
    tarc_id call;
    tarc_ranges waiting, missing; /* of world ranks */
    tarc_ranges unseen; /* not in it, but may have passed or started it before the events read */
} tarc_stalled;

typedef struct tarc_cycle /* Owned */ {
    TARC_LIST(uint64_t) ranks; /* each waits for the next, and the last for the first */
    bool certain;              /* the trace shows nothing else that could let one of them go on */
} tarc_cycle;

typedef struct tarc_diagnosis /* Owned */ {
    TARC_LIST(tarc_thread *) threads; /* but not those that ended before the rest of the process */
    TARC_LIST(tarc_stalled *) collectives;
    TARC_LIST(tarc_cycle *) cycles;
    tarc_ranges never_started;
    tarc_ranges silent; /* started, but have no location */
    bool finished;
} tarc_diagnosis;

/* Where every thread is and who waits for whom, from the last events of each location. */
TARC_API tarc_status tarc_diagnose(const tarc_analysis *analysis, tarc_diagnosis **diagnosis);
TARC_API void tarc_diagnosis_free(tarc_diagnosis *diagnosis);

/* Whether a location has done more than poll in its last `events`. */
TARC_API tarc_status tarc_has_progressed(const tarc_analysis *analysis, size_t location_index,
                                         uint64_t events, bool *progressed);

TARC_END_C

#endif
