#include "graph.h"

uint32_t graph_add_node(graph *graph, bool needs_all)
{
    APPEND(*graph, (node){.needs_all = needs_all});
    return (uint32_t)graph->count - 1;
}

void graph_add_edge(graph *graph, uint32_t waiter, uint32_t awaited)
{
    APPEND(graph->at[waiter].awaited, awaited);
    APPEND(graph->at[awaited].waiters, waiter);
}

void graph_spread(graph *graph)
{
    size_t *heard = allocate(graph->count, sizeof *heard);
    node_list fresh = {0};
    for (uint32_t i = 0; i < graph->count; i++) {
        node *node = &graph->at[i];
        node->can_go_on |= node->needs_all && node->awaited.count == 0;
        if (node->can_go_on)
            APPEND(fresh, i);
    }
    while (fresh.count > 0) {
        const node_list *waiters = &graph->at[fresh.at[--fresh.count]].waiters;
        for (size_t i = 0; i < waiters->count; i++) {
            uint32_t index = waiters->at[i];
            node *waiter = &graph->at[index];
            if (waiter->can_go_on || (waiter->needs_all && ++heard[index] < waiter->awaited.count))
                continue;
            waiter->can_go_on = true;
            APPEND(fresh, index);
        }
    }
    free(fresh.at);
    free(heard);
}

typedef enum visit { UNSEEN, ON_PATH, DONE } visit;

typedef struct search {
    const graph *graph;
    visit *visits;
    size_t *next_edges;
    node_list path;
} search;

static void report_cycle(const uint32_t *nodes, size_t count, cycle_callback *callback,
                         void *context)
{
    size_t lowest = 0;
    for (size_t i = 0; i < count; i++)
        if (nodes[i] < nodes[lowest])
            lowest = i;
    uint32_t *rotated = allocate(count, sizeof *rotated);
    for (size_t i = 0; i < count; i++)
        rotated[i] = nodes[(lowest + i) % count];
    callback(context, rotated, count);
    free(rotated);
}

static void visit_node(search *search, uint32_t index)
{
    if (search->visits[index] != UNSEEN || search->graph->at[index].left_out)
        return;
    search->visits[index] = ON_PATH;
    APPEND(search->path, index);
}

/* Depth first. An edge back into the path closes a cycle, whose nodes then leave the graph. */
static void search_from(search *search, uint32_t start, cycle_callback *callback, void *context)
{
    node_list *path = &search->path;
    visit_node(search, start);
    while (path->count > 0) {
        uint32_t last = path->at[path->count - 1];
        const node_list *awaited = &search->graph->at[last].awaited;
        if (search->next_edges[last] == awaited->count) {
            search->visits[path->at[--path->count]] = DONE;
            continue;
        }
        uint32_t next = awaited->at[search->next_edges[last]++];
        size_t length = path->count;
        while (search->visits[next] == ON_PATH)
            search->visits[path->at[--path->count]] = DONE;
        if (path->count < length)
            report_cycle(path->at + path->count, length - path->count, callback, context);
        visit_node(search, next);
    }
}

void graph_find_cycles(const graph *graph, cycle_callback *callback, void *context)
{
    search search = {.graph = graph,
                     .visits = allocate(graph->count, sizeof(visit)),
                     .next_edges = allocate(graph->count, sizeof(size_t))};
    for (uint32_t start = 0; start < graph->count; start++)
        search_from(&search, start, callback, context);
    free(search.visits);
    free(search.next_edges);
    free(search.path.at);
}

void graph_free(graph *graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        free(graph->at[i].awaited.at);
        free(graph->at[i].waiters.at);
    }
    free(graph->at);
}
