#include "analysis/collectives.h"

typedef struct attendance {
    bool inside, has_ordinal, began_unseen;
    uint64_t begin, begin_number, ordinal;
} attendance;

/* What TailJoins says of the collective that its location is in. */
enum { HAD_ORDINAL = 2 };

static uint64_t *count_of(arrivals *self, const tarc_place *place, tarc_id communicator)
{
    map_entry *count = key_map_insert(&self->counts, (tarc_key){communicator, place->process});
    return count ? &count->number : NULL;
}

static tarc_status take_opening(arrivals *self, attendance *own, const tarc_place *place,
                                const tarc_event *event)
{
    if (event->kind == TARC_EVENT_EARLIER_COLLECTIVES) {
        uint64_t *count = count_of(self, place, tarc_as_earlier_collectives(event).communicator);
        NEED(count);
        *count += tarc_as_earlier_collectives(event).counted;
    } else if (!own->inside && tarc_as_tail_joins(event).in_collective) {
        *own = (attendance){
            true, tarc_as_tail_joins(event).in_collective == HAD_ORDINAL, true, event->time, 0, 0};
    }
    return TARC_OK;
}

tarc_status arrivals_feed(arrivals *self, const tarc_place *place, const tarc_event *event,
                          uint64_t number, bool is_counted)
{
    const extent *extent = &self->stacks->extent;
    if (!self->attendances)
        NEED(self->attendances = calloc(extent->slots, sizeof(attendance)));
    attendance *own = &self->attendances[place->slot - extent->first_slot];
    if (is_tail_kind(event->kind))
        return take_opening(self, own, place, event);
    if (event->kind == TARC_EVENT_WAITS_FOR) {
        if (own->inside && tarc_as_waits_for(event).reason == TARC_WAIT_REASON_COLLECTIVE) {
            own->has_ordinal = true;
            own->ordinal = tarc_as_waits_for(event).ordinal;
        }
        return TARC_OK;
    }
    if (event->kind == TARC_EVENT_MPI_COLLECTIVE_BEGIN || !own->inside)
        *own = (attendance){.begin = event->time, .begin_number = number};
    own->inside = event->kind == TARC_EVENT_MPI_COLLECTIVE_BEGIN;
    if (own->inside)
        return TARC_OK;
    arrival made = {moment_of(self->stacks, place, event->time, number),
                    own->begin,
                    own->began_unseen ? number : own->begin_number,
                    own->ordinal,
                    tarc_as_mpi_collective_end(event),
                    own->began_unseen || is_counted,
                    OF_COLLECTIVES};
    if (!own->has_ordinal && !is_counted) {
        const tails *tails = &extent->analysis->tails;
        uint64_t *count = count_of(self, place, made.what.communicator);
        NEED(count);
        made.ordinal = (*count)++;
        made.is_unplaced |= is_among_dropped(tails, place->process, event->time) ||
                            tail_of_process(tails, place->process).pairs_nothing;
    }
    return self->take(self->context, &made);
}

void arrivals_free(arrivals *self)
{
    key_map_free(&self->counts);
    free(self->attendances);
}

/* Ranks that were not traced, or cut away, never come, and must not keep every meeting open. */
static size_t traced_members(const tarc_analysis *analysis, tarc_id communicator)
{
    size_t members = 0;
    for (int side = 0; side < 2; side++) {
        const tarc_definition *group = tarc_reader_comm_group(analysis->reader, communicator, side);
        for (uint32_t i = 0; group && i < group->item_count; i++) {
            const tarc_place *member = member_of(analysis, group, i);
            members += member && analysis->processes.at[member->process].events > 0;
        }
    }
    return members;
}

static void meeting_free(meeting *meeting)
{
    if (meeting)
        free(meeting->at);
    free(meeting);
}

static int by_beginning(const void *left, const void *right)
{
    const meeting *a = ((const map_entry *)left)->pointer, *b = ((const map_entry *)right)->pointer;
    ORDER(a->at->begin, b->at->begin);
    return 0;
}

/* A rank that has paused its recording never comes. */
static tarc_status give_up_older(meetings *self)
{
    ARRAY(map_entry) all = {0};
    NEED(all.at = calloc(self->open.count + 1, sizeof *all.at));
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->open, entry));)
        all.at[all.count++] = *entry;
    SORT(all, by_beginning);
    tarc_status status = TARC_OK;
    for (size_t i = 0; status == TARC_OK && i < all.count && self->waiting > self->most_waiting / 2;
         i++) {
        meeting *oldest = all.at[i].pointer;
        key_map_remove(&self->open, key_map_probe(&self->open, all.at[i].key));
        self->waiting -= oldest->count;
        self->given_up++;
        status = self->take(self->context, oldest);
        meeting_free(oldest);
    }
    free(all.at);
    return status;
}

tarc_status meetings_add(meetings *self, const arrival *member)
{
    tarc_id communicator = member->what.communicator;
    map_entry *size = key_map_insert(&self->sizes, (tarc_key){communicator, 0});
    NEED(size);
    if (size->number == 0)
        size->number = traced_members(self->analysis, communicator) + 1;
    size_t members = size->number - 1;
    if (members < 2 && !is_of_request(member))
        return TARC_OK;
    if (members < 2 || member->is_unplaced) {
        arrival alone = *member;
        return self->take(self->context, &(meeting){&alone, 1, 1, false});
    }
    map_entry *entry = key_map_insert(
        &self->open, (tarc_key){(uint64_t)member->sequence << 32 | communicator, member->ordinal});
    NEED(entry && (entry->pointer || (entry->pointer = calloc(1, sizeof(meeting)))));
    meeting *joined = entry->pointer;
    NEED(ARRAY_PUSH(*joined, *member));
    self->waiting++;
    if (joined->count < members)
        return self->most_waiting && self->waiting > self->most_waiting ? give_up_older(self)
                                                                        : TARC_OK;
    self->waiting -= joined->count;
    key_map_remove(&self->open, entry);
    joined->is_whole = true;
    tarc_status status = self->take(self->context, joined);
    meeting_free(joined);
    return status;
}

tarc_status meetings_finish(meetings *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->open, entry));)
        TRY(self->take(self->context, entry->pointer));
    return TARC_OK;
}

void meetings_free(meetings *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->open, entry));)
        meeting_free(entry->pointer);
    key_map_free(&self->open);
    key_map_free(&self->sizes);
}
