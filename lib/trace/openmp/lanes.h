/* The locations that OpenMP's events go to.
 *
 * A thread that forks keeps its own. Each other member of a team borrows that of its seat, so a
 * team's members are known before they arrive, and threads that a runtime ends and starts again, as
 * libgomp does for each nested region, add no locations. */
#ifndef TRACE_OPENMP_LANES_H
#define TRACE_OPENMP_LANES_H

#include "trace/source.h"

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

typedef enum construct {
    PARALLEL,
    IMPLICIT_BARRIER,
    IDLE,
    BARRIER,
    COPYPRIVATE,
    TASK,
    TASKWAIT,
    TASKGROUP,
    CRITICAL,
    CRITICAL_SECTION,
    ORDERED,
    SET_LOCK,
    SET_NEST_LOCK,
    FORK /* the only one that is no region */
} construct;

enum { GENERATION_BITS = 28, CREATOR_BITS = 12, TASK_REGION_BITS = 22 };

/* It fits the word that OMPT gives a tool for each task, so a task costs no memory. */
typedef union task {
    struct {
        uint64_t generation : GENERATION_BITS,
                              creator : CREATOR_BITS,
                                        region : TASK_REGION_BITS,
                                                 untied : 1,
                                                 started : 1;
    };
    uint64_t word;
} task;

typedef struct lane lane;

typedef struct team {
    _Atomic uint64_t joined; /* see joined_at() */
    tarc_id id;
    uint32_t size;
    struct team *next;
    lane *members[];
} team;

/* What a runtime's source keeps of a parallel region while it runs. */
typedef struct assignment {
    void *reductions; /* libgomp takes them from the first word of a region's data */
    void (*function)(void *data);
    void *data;
    const void *origin;
} assignment;

enum { LANE_PATH_BYTES = 40 };

/* The seats that a lane fills at one depth of its own forks, and a team for each size. */
typedef struct crew {
    assignment work;
    tarc_id region;
    bool recorded;
    team *_Atomic last_joined;
    _Atomic uint64_t joined;
    team *_Atomic teams;
    lane *leader;
    struct crew *inner;
    ARRAY(lane *) seats;
    char path[LANE_PATH_BYTES];
} crew;

/* A construct that is open. It inherits the fields from `forked` on from the one around it. */
typedef struct scope {
    uint8_t construct;
    bool recorded;
    tarc_id region;
    uint32_t own_regions; /* how many of the program's were open before it */
    uint32_t lock, order; /* of a critical section */

    crew *forked;     /* the innermost that this lane leads */
    const crew *crew; /* and the one that it is in, as `member` of `team` */
    team *team;
    uint32_t member;
    tarc_id task_team;
    task task;
} scope;

struct lane {
    tarc_writer *writer;
    thread *occupant;
    tarc_writer *displaced; /* the occupant's own */
    ARRAY(scope) open;      /* the first stands for being in none */
    uint32_t generation;
    uint64_t location;
    crew *crew;
    lane *root, *next; /* a thread's own lane, and from there the seats at all depths below it */
    lane *next_root, **link;
    char path[LANE_PATH_BYTES];
};

/* These allocate, and give NULL if memory ran out. */
lane *lane_make_root(thread *owner);
bool lane_grow(lane *self);
crew *crew_make(lane *leader, crew *outer);
team *team_make(crew *forked, uint32_t size);

/* Only while no thread records. */
lane *lanes_first_root(void);

/* Closes the writers of its seats. */
void lane_free_root(lane *root);

static inline scope *innermost(const lane *self)
{
    return &self->open.at[self->open.count - 1];
}

/* When a team last ended. The latest time is kept beside the work, which members fetch from the
 * leader's cache anyway. */
static inline uint64_t joined_at(const crew *forked, const team *formed)
{
    bool is_last = atomic_load_explicit(&forked->last_joined, memory_order_relaxed) == formed;
    return atomic_load_explicit(is_last ? &forked->joined : &formed->joined, memory_order_relaxed);
}

static inline void note_join(crew *forked, team *formed, uint64_t time)
{
    team *last = atomic_load_explicit(&forked->last_joined, memory_order_relaxed);
    if (last && last != formed)
        atomic_store_explicit(&last->joined, joined_at(forked, last), memory_order_relaxed);
    atomic_store_explicit(&forked->joined, time, memory_order_relaxed);
    atomic_store_explicit(&forked->last_joined, formed, memory_order_relaxed);
}

static inline team *team_if_made(const crew *forked, uint32_t size)
{
    team *each = atomic_load_explicit(&forked->teams, memory_order_acquire);
    while (each && each->size != size)
        each = each->next;
    return each;
}

#endif
