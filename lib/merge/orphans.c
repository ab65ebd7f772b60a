/* One pass counts what each process did before the cut. A second takes the first events inside it,
 * until the two sides of every channel, and the members of every communicator, are level. */
#include "merge/orphans.h"

#include <stdlib.h>
#include <tarc/records.h>

/* One wild time must not end a pass, so it takes a run of late events. */
enum { LATE_EVENTS_TO_STOP = 64 };

typedef struct {
    const tarc_location_info *info;
    uint32_t process;
    uint64_t number;           /* of the event at hand */
    uint64_t collective_begin; /* the number of the latest, plus one; 0 outside a collective */
} place;

typedef struct {
    orphans *found;
    conversion *run;
    tarc_reader *reader;
    const selection *chosen;
    size_t count;
    place *places;    /* by location index */
    place **in_order; /* of their processes */
    uint64_t *ids;    /* in the same order */
    key_map balances; /* by channel: sends less receives, as a signed number */
    key_map attended; /* by communicator and process: collectives left */
    id_map most_attended;
} search;

typedef tarc_status visitor(search *self, place *at, const tarc_event *event);

static tarc_status put(key_map *map, tarc_key key, uint64_t value)
{
    return key_map_put(map, key, value) ? TARC_OK : fail_memory();
}

static uint64_t get(const key_map *map, tarc_key key)
{
    uint64_t value = 0;
    key_map_get(map, key, &value);
    return value;
}

/* 1 for a send and -1 for a receive, with its channel. 0 for anything else. */
static int message_side(const search *self, const place *at, const tarc_event *event,
                        tarc_key *channel)
{
    bool sends = event->kind == TARC_EVENT_MPI_SEND || event->kind == TARC_EVENT_MPI_ISEND;
    if (!sends && event->kind != TARC_EVENT_MPI_RECV && event->kind != TARC_EVENT_MPI_IRECV)
        return 0;
    /* All four begin with the fields of MpiSend. */
    tarc_mpi_send_fields fields = tarc_as_mpi_send(event);
    const tarc_location_info *peer =
        tarc_reader_peer(self->reader, fields.communicator, at->info, fields.receiver);
    if (!peer)
        return 0;
    uint64_t own = at->process, other = self->places[peer->index].process;
    *channel = (tarc_key){sends ? own << 32 | other : other << 32 | own,
                          (uint64_t)fields.communicator << 32 | fields.msg_tag};
    return sends ? 1 : -1;
}

/* All processes may share one id for MPI_COMM_SELF, whose collectives are each one's own. */
static bool ends_shared_collective(const search *self, const tarc_event *event, tarc_id *comm)
{
    if (event->kind != TARC_EVENT_MPI_COLLECTIVE_END)
        return false;
    *comm = tarc_as_mpi_collective_end(event).communicator;
    const tarc_definition *group = tarc_reader_comm_group(self->reader, *comm, 0);
    return group && (group->item_count > 1 || tarc_reader_comm_group(self->reader, *comm, 1));
}

static tarc_status count_earlier(search *self, place *at, const tarc_event *event)
{
    tarc_key channel;
    tarc_id comm;
    if (event->time >= self->chosen->from)
        return TARC_OK;
    int side = message_side(self, at, event, &channel);
    if (side != 0)
        return put(&self->balances, channel, get(&self->balances, channel) + (uint64_t)side);
    if (!ends_shared_collective(self, event, &comm))
        return TARC_OK;
    uint64_t attended = get(&self->attended, (tarc_key){comm, at->process}) + 1, most = 0;
    id_map_get(&self->most_attended, comm, &most);
    if (attended > most && !id_map_put(&self->most_attended, comm, attended))
        return fail_memory();
    return put(&self->attended, (tarc_key){comm, at->process}, attended);
}

static tarc_status add_orphan(search *self, const place *at)
{
    self->found->operations += selection_keeps_location(self->chosen, at->info);
    return put(&self->found->events, (tarc_key){at->info->index, at->number}, 0);
}

static tarc_status level_collective(search *self, place *at, tarc_id comm, uint64_t begin)
{
    uint64_t attended = get(&self->attended, (tarc_key){comm, at->process}), most = 0;
    id_map_get(&self->most_attended, comm, &most);
    if (attended >= most)
        return TARC_OK;
    if (begin > 0)
        TRY(put(&self->found->events, (tarc_key){at->info->index, begin - 1}, 0));
    TRY(put(&self->attended, (tarc_key){comm, at->process}, attended + 1));
    return add_orphan(self, at);
}

static tarc_status level(search *self, place *at, const tarc_event *event)
{
    tarc_key channel;
    tarc_id comm;
    if (event->time < self->chosen->from || event->time > self->chosen->to)
        return TARC_OK;
    uint64_t begin = at->collective_begin;
    if (event->kind == TARC_EVENT_MPI_COLLECTIVE_BEGIN)
        at->collective_begin = at->number + 1;
    if (event->kind == TARC_EVENT_MPI_COLLECTIVE_END)
        at->collective_begin = 0;
    if (ends_shared_collective(self, event, &comm))
        return level_collective(self, at, comm, begin);
    int side = message_side(self, at, event, &channel);
    int64_t balance = side != 0 ? (int64_t)get(&self->balances, channel) : 0;
    if (balance * side >= 0)
        return TARC_OK;
    TRY(put(&self->balances, channel, (uint64_t)(balance + side)));
    return add_orphan(self, at);
}

static tarc_status visit_events(search *self, tarc_cursor *cursor, uint64_t until, visitor *visit)
{
    place *at = self->places;
    uint64_t late = 0, read = 0;
    for (const tarc_event *event;
         late < LATE_EVENTS_TO_STOP && (event = tarc_cursor_next(cursor));) {
        if (event->location != at->info->id)
            at = &self->places[tarc_reader_find_location(self->reader, event->location)->index];
        late = event->time > until ? late + 1 : 0;
        TRY(visit(self, at, event));
        at->number++;
        if (read++ % EVENTS_PER_PROGRESS == 0)
            TRY(report_progress(self->run, 0));
    }
    return tarc_cursor_status(cursor);
}

/* A process at a time, since its threads share its channels. */
static tarc_status visit_processes(search *self, uint64_t until, visitor *visit)
{
    for (size_t first = 0, end = 0; first < self->count; first = end) {
        while (end < self->count && self->in_order[end]->process == self->in_order[first]->process)
            self->in_order[end++]->number = 0;
        tarc_cursor *cursor;
        TRY(tarc_cursor_open(self->reader, self->ids + first, end - first, 0, &cursor));
        tarc_status status = visit_events(self, cursor, until, visit);
        tarc_cursor_close(cursor);
        TRY(status);
    }
    return TARC_OK;
}

/* A converted archive has all its ranks in one process. */
static int by_process(const void *left_pointer, const void *right_pointer)
{
    const tarc_location_info *left = (*(place *const *)left_pointer)->info;
    const tarc_location_info *right = (*(place *const *)right_pointer)->info;
    ORDER(left->process, right->process);
    ORDER(left->world, right->world);
    ORDER(left->rank, right->rank);
    return 0;
}

/* The counts would then condemn events whose other side is in the cut. */
static bool has_earlier_losses(const search *self)
{
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(self->reader, i)); i++)
        if (problem->lost_events > 0 && problem->first_time < self->chosen->from)
            return true;
    return false;
}

static tarc_status run_search(search *self)
{
    if (!self->places || !self->in_order || !self->ids)
        return fail_memory();
    for (size_t i = 0; i < self->count; i++) {
        self->places[i].info = tarc_reader_location(self->reader, i);
        self->in_order[i] = &self->places[i];
    }
    qsort(self->in_order, self->count, sizeof(place *), by_process);
    for (size_t i = 0, process = 0; i < self->count; i++) {
        process += i > 0 && by_process(&self->in_order[i - 1], &self->in_order[i]) != 0;
        self->in_order[i]->process = (uint32_t)process;
        self->ids[i] = self->in_order[i]->info->id;
    }
    TRY(visit_processes(self, self->chosen->from, count_earlier));
    if (self->balances.count + self->attended.count == 0 || has_earlier_losses(self))
        return TARC_OK;
    return visit_processes(self, self->chosen->to, level);
}

tarc_status orphans_find(orphans *found, conversion *run, tarc_reader *reader,
                         const selection *chosen)
{
    const tarc_summary *summary = tarc_reader_summary(reader);
    search self = {found,
                   run,
                   reader,
                   chosen,
                   summary->locations,
                   .places = calloc(summary->locations + 1, sizeof(place)),
                   .in_order = calloc(summary->locations + 1, sizeof(place *)),
                   .ids = calloc(summary->locations + 1, sizeof(uint64_t))};
    tarc_status status = run_search(&self);
    free(self.places);
    free(self.in_order);
    free(self.ids);
    key_map_free(&self.balances);
    key_map_free(&self.attended);
    id_map_free(&self.most_attended);
    return status;
}

void orphans_free(orphans *found)
{
    key_map_free(&found->events);
}

bool is_orphan(const orphans *found, size_t location, uint64_t number)
{
    uint64_t unused;
    return key_map_get(&found->events, (tarc_key){location, number}, &unused);
}
