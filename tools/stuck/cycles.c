/* Finds wait cycles. The graph has a node for each process, then one for each collective, then one
 * for each group that somebody awaits any member of, so that it grows with the ranks and not with
 * their square.
 *
 * The trace does not show which requests of an MPI_Waitall are done, so a process is taken to go
 * on if anything that it waits for does. Cycles among those that cannot go on even so are certain;
 * those among the rest are possible. */
#include "diagnosis.h"
#include "graph.h"

typedef struct builder {
    diagnosis *diagnosis;
    const survey *survey;
    key_map receiving; /* the channels on which a thread waits to receive */
    key_map group_nodes;
    graph ways_out; /* every way in which a process might go on */
    graph waits;    /* the edges that a cycle may take */
    bool certain;
    ARRAY(uint32_t) reported;
} builder;

static uint64_t number_at(const key_map *map, tarc_key key)
{
    const map_entry *entry = key_map_find(map, key);
    return entry ? entry->number : 0;
}

static const place *awaited_peer(const builder *self, const thread *thread, const wait_for *wait)
{
    if (wait->peer == ANY)
        return NULL;
    return peer_of(self->survey->topology, thread->place, wait->communicator, wait->peer);
}

static bool is_incoming(const wait_for *wait)
{
    return wait->reason == TARC_WAIT_REASON_RECEIVE || wait->reason == TARC_WAIT_REASON_PROBE;
}

static void note_receivers(builder *self)
{
    for (size_t i = 0; i < self->survey->threads.count; i++) {
        const thread *thread = &self->survey->threads.at[i];
        for (size_t n = 0; n < thread->waits.count; n++) {
            const wait_for *wait = &thread->waits.at[n];
            const place *peer = awaited_peer(self, thread, wait);
            if (is_incoming(wait) && (peer || wait->peer == ANY))
                map_insert(&self->receiving,
                           channel_key(peer ? peer->process : ANY, thread->place->process,
                                       wait->communicator, wait->tag));
        }
    }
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

static const tarc_definition *source_group(const builder *self, const thread *thread,
                                           tarc_id communicator)
{
    const tarc_reader *reader = self->survey->reader;
    const tarc_definition *second = tarc_reader_comm_group(reader, communicator, 1);
    const tarc_location_info *first_source =
        tarc_reader_peer(reader, communicator, thread->place->info, 0);
    if (second && tarc_reader_group_member(reader, second, 0) == first_source)
        return second;
    return tarc_reader_comm_group(reader, communicator, 0);
}

static uint32_t group_node(builder *self, const tarc_definition *group)
{
    map_entry *entry = map_insert(&self->group_nodes, (tarc_key){(uintptr_t)group, 0});
    if (entry->number != 0)
        return (uint32_t)entry->number;
    uint32_t node = entry->number = graph_add_node(&self->ways_out, false);
    for (uint32_t i = 0; i < group->item_count; i++) {
        const tarc_location_info *member = tarc_reader_group_member(self->survey->reader, group, i);
        if (member)
            graph_add_edge(&self->ways_out, node,
                           self->survey->topology->places[member->index].process);
    }
    return node;
}

/* The node that a wait depends on, or NO_NODE if it may end without anybody's help. */
#define NO_NODE UINT32_MAX
static uint32_t awaited_node(builder *self, const thread *thread, const wait_for *wait)
{
    if (wait->reason == TARC_WAIT_REASON_COLLECTIVE)
        return (uint32_t)(self->survey->topology->process_count - 1 +
                          number_at(&self->diagnosis->collective_indices, collective_key(wait)));
    if (wait->reason != TARC_WAIT_REASON_SEND && !is_incoming(wait))
        return NO_NODE;
    const place *peer = awaited_peer(self, thread, wait);
    if ((!peer && wait->peer != ANY) ||
        is_under_way(self, thread->place->process, peer ? peer->process : ANY, wait))
        return NO_NODE;
    if (peer)
        return peer->process;
    const tarc_definition *group = source_group(self, thread, wait->communicator);
    return group ? group_node(self, group) : NO_NODE;
}

/* Waits that are under way are no way out of a call that needs all of them. */
static void add_thread(builder *self, const thread *thread)
{
    uint32_t process = thread->place->process;
    size_t edges = 0;
    for (size_t i = 0; i < thread->waits.count; i++) {
        uint32_t node = awaited_node(self, thread, &thread->waits.at[i]);
        if (node != NO_NODE)
            graph_add_edge(&self->ways_out, process, node);
        edges += node != NO_NODE;
    }
    bool blocked = thread->state == THREAD_WAITING && edges > 0 &&
                   (!thread->any_will_do || edges == thread->waits.count);
    self->ways_out.at[process].can_go_on |= !blocked && thread->state != THREAD_FINISHED;
}

static void build_ways_out(builder *self)
{
    for (size_t i = 0; i < self->survey->topology->process_count; i++)
        graph_add_node(&self->ways_out, false);
    for (size_t i = 0; i < self->diagnosis->collectives.count; i++) {
        const collective *collective = &self->diagnosis->collectives.at[i];
        uint32_t node = graph_add_node(&self->ways_out, true);
        for (size_t n = 0; n < collective->missing_processes.count; n++)
            graph_add_edge(&self->ways_out, node, collective->missing_processes.at[n]);
    }
    for (size_t i = 0; i < self->survey->threads.count; i++)
        add_thread(self, &self->survey->threads.at[i]);
    graph_spread(&self->ways_out);
}

/* Of a group that cannot go on, one other member that waits stands for all. */
static void wait_for_a_member(builder *self, uint32_t process, const node *group)
{
    enum { MOST_TRIED = 64 };
    for (size_t i = 0; i < group->awaited.count && i < MOST_TRIED; i++) {
        uint32_t member = group->awaited.at[i];
        if (member != process && self->ways_out.at[member].awaited.count > 0)
            return graph_add_edge(&self->waits, process, member);
    }
}

static void build_waits(builder *self)
{
    size_t first_group = self->survey->topology->process_count + self->diagnosis->collectives.count;
    for (size_t i = 0; i < first_group; i++)
        graph_add_node(&self->waits, false);
    for (uint32_t i = 0; i < first_group; i++) {
        const node *waiter = &self->ways_out.at[i];
        for (size_t n = 0; n < waiter->awaited.count; n++) {
            uint32_t awaited = waiter->awaited.at[n];
            if (awaited < first_group)
                graph_add_edge(&self->waits, i, awaited);
            else if (!waiter->can_go_on)
                wait_for_a_member(self, i, &self->ways_out.at[awaited]);
        }
    }
}

static void add_cycle(void *context, const uint32_t *nodes, size_t count)
{
    builder *self = context;
    cycle found = {.certain = self->certain};
    for (size_t i = 0; i < count; i++) {
        APPEND(self->reported, nodes[i]);
        if (nodes[i] < self->survey->topology->process_count)
            APPEND(found.ranks, rank_of(self->survey->processes[nodes[i]].first->info));
    }
    APPEND(self->diagnosis->cycles, found);
}

static void search(builder *self, bool certain)
{
    self->certain = certain;
    for (size_t i = 0; i < self->waits.count; i++)
        self->waits.at[i].left_out = certain && self->ways_out.at[i].can_go_on;
    for (size_t i = 0; i < self->reported.count; i++)
        self->waits.at[self->reported.at[i]].left_out = true;
    for (size_t i = 0; i < self->survey->threads.count && !certain; i++) {
        const thread *thread = &self->survey->threads.at[i];
        self->waits.at[thread->place->process].left_out |= thread->any_will_do;
    }
    graph_find_cycles(&self->waits, add_cycle, self);
}

void find_cycles(diagnosis *diagnosis)
{
    builder self = {.diagnosis = diagnosis, .survey = &diagnosis->survey};
    note_receivers(&self);
    build_ways_out(&self);
    build_waits(&self);
    search(&self, true);
    search(&self, false);
    free(self.reported.at);
    key_map_free(&self.receiving);
    key_map_free(&self.group_nodes);
    graph_free(&self.ways_out);
    graph_free(&self.waits);
}
