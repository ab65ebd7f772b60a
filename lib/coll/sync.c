#include "coll/sync.h"

#include "base/host.h"

/* Exchanges go on past the least number while the offset is known only loosely, within bounds. */
enum { LEAST_EXCHANGES = 16, MOST_EXCHANGES = 512 };
enum { TIGHT_NANOSECONDS = 4000, PATIENT_NANOSECONDS = 20000000 };

typedef struct {
    uint64_t domain;
    clock_point point;
} greeting;

/* A time of the parent's was read between two of the child's, which bounds the offset on both
 * sides. The best bounds need not come from one exchange: a busy host may delay one way of each. */
typedef struct {
    uint64_t offset, time;
} bound;

typedef struct {
    bound lower, upper;
    int exchanges;
} estimate;

/* Negative if the clocks have drifted by more than a round trip meanwhile. */
static int64_t width_of(const estimate *known)
{
    return (int64_t)(known->upper.offset - known->lower.offset);
}

static void narrow(estimate *known, uint64_t sent, uint64_t root_time, uint64_t received)
{
    bound lower = {root_time - received, received}, upper = {root_time - sent, sent};
    if (known->exchanges == 0 || (int64_t)(lower.offset - known->lower.offset) > 0)
        known->lower = lower;
    if (known->exchanges == 0 || (int64_t)(upper.offset - known->upper.offset) < 0)
        known->upper = upper;
    known->exchanges++;
}

static bool wants_more(const estimate *known, uint64_t spent)
{
    return known->exchanges + 1 < LEAST_EXCHANGES ||
           (known->exchanges + 1 < MOST_EXCHANGES && width_of(known) > TIGHT_NANOSECONDS &&
            spent < PATIENT_NANOSECONDS);
}

/* Each question says whether another will follow. */
static tarc_status ask_parent(team *ranks, uint64_t domain, clock_point *point)
{
    uint32_t parent = team_parent(ranks);
    greeting reply;
    TRY(team_send_note(ranks, parent, &domain, sizeof domain));
    TRY(team_receive_note(ranks, parent, &reply, sizeof reply));
    *point = reply.point;
    if (reply.domain == domain)
        return TARC_OK;
    estimate known = {0};
    uint64_t began = clock_monotonic(NULL);
    for (uint8_t more = true; more;) {
        uint64_t sent = clock_monotonic(NULL), root_time;
        more = wants_more(&known, sent - began);
        TRY(team_send_note(ranks, parent, &more, sizeof more));
        TRY(team_receive_note(ranks, parent, &root_time, sizeof root_time));
        narrow(&known, sent, root_time, clock_monotonic(NULL));
    }
    point->time = known.lower.time / 2 + known.upper.time / 2;
    point->offset = known.lower.offset + (uint64_t)(width_of(&known) / 2);
    return TARC_OK;
}

static tarc_status answer_child(team *ranks, uint32_t child, greeting own)
{
    uint64_t domain;
    TRY(team_receive_note(ranks, child, &domain, sizeof domain));
    TRY(team_send_note(ranks, child, &own, sizeof own));
    for (uint8_t more = domain != own.domain; more;) {
        TRY(team_receive_note(ranks, child, &more, sizeof more));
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
