/* Finds wait cycles. The graph has a node for each process, then one for each collective, then one
 * for each group that somebody awaits any member of, so that it grows with the ranks and not with
 * their square.
 *
 * The trace does not show which requests of an MPI_Waitall are done, so a process is taken to go
 * on if anything that it waits for does. Cycles among those that cannot go on even so are certain;
 * those among the rest are possible. */
#include "analysis/stuck/cycles.h"

#include "analysis/matching.h"
#include "analysis/stuck/graph.h"

typedef struct builder {
    survey *survey;
    const tarc_analysis *analysis;
    tarc_diagnosis *result;
    key_map receiving; /* the channels on which a thread waits to receive */
    key_map group_nodes;
    graph ways_out; /* every way in which a process might go on */
    graph waits;    /* the edges that a cycle may take */
    bool certain;
} builder;

static uint64_t number_at(const key_map *map, tarc_key key)
{
    const map_entry *entry = key_map_find(map, key);
    return entry ? entry->number : 0;
}

static const tarc_place *awaited_peer(const builder *self, const tarc_thread *thread,
                                      const wait_for *wait)
{
    if (wait->peer == ANY)
        return NULL;
    return peer_of(self->analysis, thread->place, wait->communicator, wait->peer);
}

static bool is_incoming(const wait_for *wait)
{
    return wait->reason == TARC_WAIT_REASON_RECEIVE || wait->reason == TARC_WAIT_REASON_PROBE;
}

static tarc_status note_receivers(builder *self)
{
    for (size_t i = 0; i < self->result->threads.count; i++) {
        const tarc_thread *thread = self->result->threads.at[i];
        for (size_t n = 0; n < thread->waits.count; n++) {
            const wait_for *wait = &thread->waits.at[n];
            const tarc_place *peer = awaited_peer(self, thread, wait);
            if (is_incoming(wait) && (peer || wait->peer == ANY))
                NEED(key_map_insert(&self->receiving,
                                    channel_key(peer ? peer->process : ANY, thread->place->process,
                                                wait->communicator, wait->tag)));
        }
    }
    return TARC_OK;
}

/* Whether the other side has done its part, so that the message only has to arrive. */
static bool is_under_way(const builder *self, uint32_t own, uint32_t peer, const wait_for *wait)
{
    bool incoming = is_incoming(wait);
    tarc_key channel =
        channel_key(incoming ? peer : own, incoming ? own : peer, wait->communicator, wait->tag);
    uint64_t sent = number_at(&self->survey->sent, channel);
    uint64_t received = number_at(&self->survey->received, channel);
    if (incoming)
        return sent > received && sent > self->survey->processes[own].known_since;
    for (int wild = 0; wild < 4; wild++)
        if (key_map_find(&self->receiving,
                         channel_key(wild & 1 ? ANY : own, peer, wait->communicator,
                                     wild & 2 ? ANY : wait->tag)))
            return true;
    return received > 0 && received >= sent;
}

static const tarc_definition *source_group(const builder *self, const tarc_thread *thread,
                                           tarc_id communicator)
{
    const tarc_reader *reader = self->analysis->reader;
    const tarc_definition *second = tarc_reader_comm_group(reader, communicator, 1);
    const tarc_location_info *first_source =
        tarc_reader_peer(reader, communicator, thread->place->info, 0);
    if (second && tarc_reader_group_member(reader, second, 0) == first_source)
        return second;
    return tarc_reader_comm_group(reader, communicator, 0);
}

static tarc_status find_group_node(builder *self, const tarc_definition *group, uint64_t *node)
{
    if (!group || key_map_get(&self->group_nodes, (tarc_key){(uintptr_t)group, 0}, node))
        return TARC_OK;
    *node = self->ways_out.count;
    NEED(key_map_put(&self->group_nodes, (tarc_key){(uintptr_t)group, 0}, *node));
    TRY(graph_add_node(&self->ways_out, false));
    for (uint32_t i = 0; i < group->item_count; i++) {
        const tarc_place *member = member_of(self->analysis, group, i);
        if (member)
            TRY(graph_add_edge(&self->ways_out, (uint32_t)*node, member->process));
    }
    return TARC_OK;
}

/* Leaves `node` alone if the wait may end without anybody's help. */
static tarc_status find_awaited_node(builder *self, const tarc_thread *thread, const wait_for *wait,
                                     uint64_t *node)
{
    if (wait->reason == TARC_WAIT_REASON_COLLECTIVE)
        *node = self->analysis->processes.count - 1 +
                number_at(&self->survey->stalled_indices, collective_key(wait));
    if (wait->reason != TARC_WAIT_REASON_SEND && !is_incoming(wait))
        return TARC_OK;
    const tarc_place *peer = awaited_peer(self, thread, wait);
    if ((!peer && wait->peer != ANY) ||
        is_under_way(self, thread->place->process, peer ? peer->process : ANY, wait))
        return TARC_OK;
    if (!peer)
        return find_group_node(self, source_group(self, thread, wait->communicator), node);
    *node = peer->process;
    return TARC_OK;
}

/* Waits that are under way are no way out of a call that needs all of them. */
static tarc_status add_thread(builder *self, const tarc_thread *thread)
{
    uint32_t process = thread->place->process;
    size_t edges = 0;
    for (size_t i = 0; i < thread->waits.count; i++) {
        uint64_t node = UINT64_MAX;
        TRY(find_awaited_node(self, thread, &thread->waits.at[i], &node));
        if (node != UINT64_MAX)
            TRY(graph_add_edge(&self->ways_out, process, (uint32_t)node));
        edges += node != UINT64_MAX;
    }
    bool blocked = thread->state == TARC_THREAD_WAITING && edges > 0 &&
                   (!thread->any_will_do || edges == thread->waits.count);
    /* One that waits for the other threads is no way out: they are. */
    blocked |= thread->call != TARC_NO_ID &&
               region_is(&self->survey->regions, thread->call, TARC_REGION_IDLE);
    self->ways_out.at[process].can_go_on |= !blocked && thread->state != TARC_THREAD_FINISHED;
    return TARC_OK;
}

static tarc_status build_ways_out(builder *self)
{
    for (size_t i = 0; i < self->analysis->processes.count; i++)
        TRY(graph_add_node(&self->ways_out, false));
    for (size_t i = 0; i < self->result->collectives.count; i++) {
        const stalled *collective = (const stalled *)self->result->collectives.at[i];
        uint32_t node = (uint32_t)self->ways_out.count;
        TRY(graph_add_node(&self->ways_out, true));
        for (size_t n = 0; n < collective->missing_processes.count; n++)
            TRY(graph_add_edge(&self->ways_out, node, collective->missing_processes.at[n]));
    }
    for (size_t i = 0; i < self->result->threads.count; i++)
        TRY(add_thread(self, self->result->threads.at[i]));
    return graph_spread(&self->ways_out);
}

/* Of a group that cannot go on, one other member that waits stands for all. */
static tarc_status wait_for_a_member(builder *self, uint32_t process, const node *group)
{
    enum { MOST_TRIED = 64 };
    for (size_t i = 0; i < group->awaited.count && i < MOST_TRIED; i++) {
        uint32_t member = group->awaited.at[i];
        if (member != process && self->ways_out.at[member].awaited.count > 0)
            return graph_add_edge(&self->waits, process, member);
    }
    return TARC_OK;
}

static tarc_status build_waits(builder *self)
{
    size_t first_group = self->analysis->processes.count + self->result->collectives.count;
    for (size_t i = 0; i < first_group; i++)
        TRY(graph_add_node(&self->waits, false));
    for (uint32_t i = 0; i < first_group; i++) {
        const node *waiter = &self->ways_out.at[i];
        for (size_t n = 0; n < waiter->awaited.count; n++) {
            uint32_t awaited = waiter->awaited.at[n];
            if (awaited < first_group)
                TRY(graph_add_edge(&self->waits, i, awaited));
            else if (!waiter->can_go_on)
                TRY(wait_for_a_member(self, i, &self->ways_out.at[awaited]));
        }
    }
    return TARC_OK;
}

/* A cycle is told from its lowest rank. */
static tarc_status add_cycle(void *context, const uint32_t *nodes, size_t count)
{
    builder *self = context;
    tarc_cycle *found =
        arena_copy(&self->survey->memory, &(tarc_cycle){.certain = self->certain}, sizeof *found);
    NEED(found && ARRAY_PUSH(self->result->cycles, found));
    size_t lowest = 0;
    for (size_t i = 0; i < count; i++)
        lowest = nodes[i] < nodes[lowest] ? i : lowest;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = nodes[(lowest + i) % count];
        self->waits.at[index].left_out = true;
        const tarc_process *process = tarc_analysis_process(self->analysis, index);
        NEED(!process || ARRAY_PUSH(found->ranks, TARC_WORLD_RANK(process->world, process->rank)));
    }
    return TARC_OK;
}

static tarc_status search(builder *self)
{
    TRY(note_receivers(self));
    TRY(build_ways_out(self));
    TRY(build_waits(self));
    for (size_t i = 0; i < self->waits.count; i++)
        self->waits.at[i].left_out = self->ways_out.at[i].can_go_on;
    TRY(graph_find_cycles(&self->waits, add_cycle, self));
    self->certain = false;
    for (size_t i = 0; i < self->waits.count; i++)
        self->waits.at[i].left_out &= !self->ways_out.at[i].can_go_on;
    for (size_t i = 0; i < self->result->threads.count; i++) {
        const tarc_thread *thread = self->result->threads.at[i];
        self->waits.at[thread->place->process].left_out |= thread->any_will_do;
    }
    return graph_find_cycles(&self->waits, add_cycle, self);
}

tarc_status find_cycles(survey *survey)
{
    builder self = {survey, survey->analysis, &survey->result, .certain = true};
    tarc_status status = search(&self);
    key_map_free(&self.receiving);
    key_map_free(&self.group_nodes);
    graph_free(&self.ways_out);
    graph_free(&self.waits);
    return status;
}
