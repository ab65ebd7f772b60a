/* The first phase of the statistics: what some processes show on their own. */
#ifndef TARC_ANALYSIS_PROFILE_H
#define TARC_ANALYSIS_PROFILE_H

#include "analysis/collectives.h"
#include "analysis/regions.h"
#include "analysis/stats/counters.h"
#include "analysis/stats/files.h"
#include "analysis/stats/paths.h"
#include "analysis/stats/rests.h"
#include "analysis/stats/site_costs.h"
#include "analysis/stats/tasks.h"
#include "analysis/turns.h"

/* Of one region on one location. */
typedef struct cost {
    const region *region;
    const tarc_place *place;
    uint64_t calls, inclusive_ticks, exclusive_ticks;
    uint32_t open;       /* slices on the stack; only the outermost adds to inclusive time */
    bool ends_unnoticed; /* such as a probe or a send, whose end no event but the Leave shows */
    site_cost *latest_site;
    peak longest; /* slice, at its beginning */
    call_path *latest_path;
} cost;

typedef ARRAY(cost) cost_list;

/* An MPI call that has completed messages, once its location has gone on to another. */
typedef struct completion {
    tarc_moment call;
    uint64_t end; /* of a blocking send; otherwise it may be 0 */
    int64_t messages;
    tarc_wait probe; /* the blocking probe that went before, if it has a waiter */
} completion;

/* What the second phase joins with those of other processes. */
typedef struct contact {
    enum { MESSAGE_END, COMPLETION, ARRIVAL } type;
    union {
        const tarc_message_end *end;
        const completion *completion;
        const arrival *arrival;
    };
} contact;

static inline size_t size_of_contact(contact contact)
{
    return contact.type == MESSAGE_END  ? sizeof *contact.end
           : contact.type == COMPLETION ? sizeof *contact.completion
                                        : sizeof *contact.arrival;
}

struct tarc_profile {
    extent extent;
    region_table regions;
    cost_list costs;
    site_costs sites;
    call_paths paths;
    task_totals tasks;
    counters counters;
    file_uses files;
    uint64_t events;         /* that a filter has let through */
    rest *rests;             /* by slot */
    ARRAY(contact) contacts; /* unless they were joined at once */
    arena memory;            /* of those */
};

typedef tarc_status contact_callback(void *context, contact contact);

/* Fills a profile that is zero but for its extent. Free it after any result. */
tarc_status profile_read(tarc_profile *profile, const pace *pace, contact_callback *take,
                         void *context);
void profile_free(tarc_profile *profile);

#endif
