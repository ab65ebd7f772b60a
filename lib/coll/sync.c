#include "coll/sync.h"

#include "base/host.h"

enum { EXCHANGES = 16 };

typedef struct {
    uint64_t domain;
    clock_point point;
} greeting;

/* The quickest exchange leaves the least room for the two ways to differ. */
static tarc_status ask_parent(team *ranks, uint64_t domain, clock_point *point)
{
    uint32_t parent = team_parent(ranks);
    greeting reply;
    TRY(team_send_note(ranks, parent, &domain, sizeof domain));
    TRY(team_receive_note(ranks, parent, &reply, sizeof reply));
    *point = reply.point;
    uint64_t quickest = UINT64_MAX;
    for (int i = 0; i < EXCHANGES && reply.domain != domain; i++) {
        uint64_t sent = clock_monotonic(NULL), root_time;
        TRY(team_send_note(ranks, parent, &sent, sizeof sent));
        TRY(team_receive_note(ranks, parent, &root_time, sizeof root_time));
        uint64_t round_trip = clock_monotonic(NULL) - sent;
        if (round_trip >= quickest)
            continue;
        quickest = round_trip;
        point->time = sent + round_trip / 2;
        point->offset = root_time - point->time;
    }
    return TARC_OK;
}

static tarc_status answer_child(team *ranks, uint32_t child, greeting own)
{
    uint64_t domain, ignored;
    TRY(team_receive_note(ranks, child, &domain, sizeof domain));
    TRY(team_send_note(ranks, child, &own, sizeof own));
    for (int i = 0; i < EXCHANGES && domain != own.domain; i++) {
        TRY(team_receive_note(ranks, child, &ignored, sizeof ignored));
        uint64_t root_time = clock_monotonic(NULL) + own.point.offset;
        TRY(team_send_note(ranks, child, &root_time, sizeof root_time));
    }
    return TARC_OK;
}

tarc_status team_sync_clocks(team *ranks, uint64_t domain, clock_point *point)
{
    failure first = {0};
    ranks->step++;
    *point = (clock_point){clock_monotonic(NULL), 0};
    if (ranks->backend.rank != 0)
        failure_keep(&first, ask_parent(ranks, domain, point));
    uint32_t children[MAX_CHILDREN];
    for (size_t count = team_children(ranks, children); count-- > 0;)
        failure_keep(&first, answer_child(ranks, children[count], (greeting){domain, *point}));
    return failure_raise(&first);
}
