/* The n-th collective of each member on a communicator is the same one. tarc's tracer records n,
 * which stays right where events are missing; for other tracers it is counted here. */
#include "late_arrivals.h"

#include <tarc/records.h>

typedef enum pattern { ALL_FOR_ALL, ALL_FOR_ROOT, ROOT_FOR_ALL } pattern;

typedef struct arrival {
    const place *place;
    region *call;
    uint64_t begin, end;
} arrival;

typedef struct meeting {
    uint32_t operation;
    pattern pattern;
    const place *root;
    bool holds_everyone; /* nobody can leave before all have come */
    bool mismatched;     /* its members did not record the same operation */
    ARRAY(arrival) arrivals;
} meeting;

typedef struct attendance {
    bool inside, has_ordinal;
    uint64_t begin, ordinal;
} attendance;

struct late_arrivals {
    const topology *topology;
    region_list *regions;
    waits *waits;
    attendance *attendances; /* by place */
    key_map sizes;           /* of communicators, plus one */
    key_map counts;          /* by communicator and process */
    key_map meetings;        /* by communicator and ordinal */
};

late_arrivals *late_arrivals_new(const topology *topology, region_list *regions, waits *waits)
{
    late_arrivals *self = allocate(1, sizeof *self);
    *self = (late_arrivals){.topology = topology,
                            .regions = regions,
                            .waits = waits,
                            .attendances = allocate(topology->place_count, sizeof(attendance))};
    return self;
}

/* Ranks that were not traced, or cut away, never come, and must not keep every meeting open. */
static size_t traced_members(late_arrivals *self, tarc_id communicator)
{
    map_entry *size = map_insert(&self->sizes, (tarc_key){communicator, 0});
    if (size->number > 0)
        return size->number - 1;
    const tarc_reader *reader = self->topology->reader;
    size_t members = 0;
    for (int side = 0; side < 2; side++) {
        const tarc_definition *group = tarc_reader_comm_group(reader, communicator, side);
        for (uint32_t i = 0; group && i < group->item_count; i++) {
            const tarc_location_info *member = tarc_reader_group_member(reader, group, i);
            members +=
                member &&
                rank_at(self->waits->ranks, &self->topology->places[member->index])->has_events;
        }
    }
    size->number = members + 1;
    return members;
}

static pattern pattern_of(uint32_t operation)
{
    switch (operation) {
    case TARC_COLLECTIVE_OP_BCAST:
    case TARC_COLLECTIVE_OP_SCATTER:
    case TARC_COLLECTIVE_OP_SCATTERV:
        return ALL_FOR_ROOT;
    case TARC_COLLECTIVE_OP_REDUCE:
    case TARC_COLLECTIVE_OP_GATHER:
    case TARC_COLLECTIVE_OP_GATHERV:
        return ROOT_FOR_ALL;
    default:
        return ALL_FOR_ALL;
    }
}

static int by_beginning(const void *left, const void *right)
{
    const arrival *a = left, *b = right;
    ORDER(a->begin, b->begin);
    ORDER(b->place->index, a->place->index);
    return 0;
}

/* Whoever came after a member had left cannot have held it up. */
static const arrival *last_to_come_by(const meeting *meeting, uint64_t time)
{
    size_t low = 0, high = meeting->arrivals.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (meeting->arrivals.at[middle].begin <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &meeting->arrivals.at[low - 1] : NULL;
}

static const arrival *arrival_of_root(const meeting *meeting)
{
    for (size_t i = 0; meeting->root && i < meeting->arrivals.count; i++)
        if (meeting->arrivals.at[i].place->process == meeting->root->process)
            return &meeting->arrivals.at[i];
    return NULL;
}

static const arrival *awaited_by(const meeting *meeting, const arrival *member, const arrival *root)
{
    if (meeting->pattern == ALL_FOR_ROOT)
        return root && root->begin <= member->end ? root : NULL;
    if (meeting->pattern == ROOT_FOR_ALL && (!root || member->place != root->place))
        return NULL;
    return last_to_come_by(meeting, member->end);
}

static void settle(late_arrivals *self, meeting *meeting)
{
    SORT(meeting->arrivals, by_beginning);
    const arrival *arrivals = meeting->arrivals.at, *root = arrival_of_root(meeting);
    size_t count = meeting->mismatched ? 0 : meeting->arrivals.count;
    bool left_early = false;
    for (size_t i = 0; i < count; i++) {
        const arrival *member = &arrivals[i], *awaited = awaited_by(meeting, member, root);
        if (awaited)
            waits_add(self->waits, (wait){LATE_ARRIVAL, member->place, awaited->place, member->call,
                                          member->begin, awaited->begin});
        left_early |= member->end < arrivals[count - 1].begin;
    }
    self->waits->clock_conflicts += left_early && meeting->holds_everyone;
    free(meeting->arrivals.at);
    free(meeting);
}

static meeting *new_meeting(const late_arrivals *self, const tarc_mpi_collective_end_fields *end)
{
    bool two_groups = tarc_reader_comm_group(self->topology->reader, end->communicator, 1) != NULL;
    bool reduces = end->collective_op == TARC_COLLECTIVE_OP_ALLREDUCE && end->size_received > 0;
    meeting *made = allocate(1, sizeof *made);
    made->operation = end->collective_op;
    made->pattern = pattern_of(end->collective_op);
    made->holds_everyone =
        !two_groups && (reduces || end->collective_op == TARC_COLLECTIVE_OP_BARRIER);
    return made;
}

static void leave(late_arrivals *self, const place *place, const tarc_event *event,
                  const slice *call)
{
    attendance own = self->attendances[place->index];
    self->attendances[place->index] = (attendance){0};
    tarc_mpi_collective_end_fields end = tarc_as_mpi_collective_end(event);
    size_t members = traced_members(self, end.communicator);
    if (members < 2)
        return;
    if (!own.has_ordinal)
        own.ordinal =
            map_insert(&self->counts, (tarc_key){end.communicator, place->process})->number++;
    map_entry *entry = map_insert(&self->meetings, (tarc_key){end.communicator, own.ordinal});
    if (!entry->pointer)
        entry->pointer = new_meeting(self, &end);
    meeting *meeting = entry->pointer;
    meeting->mismatched |= meeting->operation != end.collective_op;
    /* Between two groups, only one of them knows the root by its rank. */
    if (meeting->pattern != ALL_FOR_ALL && !meeting->root)
        meeting->root = peer_of(self->topology, place, end.communicator, end.root);
    APPEND(meeting->arrivals, (arrival){place, call ? region_of(self->regions, call->region) : NULL,
                                        own.inside ? own.begin : event->time, event->time});
    if (meeting->arrivals.count == members) {
        key_map_remove(&self->meetings, entry);
        settle(self, meeting);
    }
}

void late_arrivals_take(late_arrivals *self, const place *place, const tarc_event *event,
                        const slice *call)
{
    attendance *own = &self->attendances[place->index];
    if (event->kind == TARC_EVENT_MPI_COLLECTIVE_BEGIN) {
        *own = (attendance){.inside = true, .begin = event->time};
    } else if (event->kind == TARC_EVENT_MPI_COLLECTIVE_END) {
        leave(self, place, event, call);
    } else if (own->inside && tarc_as_waits_for(event).reason == TARC_WAIT_REASON_COLLECTIVE) {
        own->has_ordinal = true;
        own->ordinal = tarc_as_waits_for(event).ordinal;
    }
}

void late_arrivals_finish(late_arrivals *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->meetings, entry));)
        settle(self, entry->pointer);
    key_map_free(&self->meetings);
    key_map_free(&self->counts);
    key_map_free(&self->sizes);
    free(self->attendances);
    free(self);
}
