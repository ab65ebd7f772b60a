#include "analysis/stuck/graph.h"

tarc_status graph_add_node(graph *graph, bool needs_all)
{
    NEED(ARRAY_PUSH(*graph, (node){.needs_all = needs_all}));
    return TARC_OK;
}

tarc_status graph_add_edge(graph *graph, uint32_t waiter, uint32_t awaited)
{
    NEED(ARRAY_PUSH(graph->at[waiter].awaited, awaited));
    NEED(ARRAY_PUSH(graph->at[awaited].waiters, waiter));
    return TARC_OK;
}

tarc_status graph_spread(graph *graph)
{
    uint32_t *fresh = calloc(graph->count + 1, sizeof *fresh);
    NEED(fresh);
    size_t count = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        node *node = &graph->at[i];
        node->can_go_on |= node->needs_all && node->awaited.count == 0;
        if (node->can_go_on)
            fresh[count++] = i;
    }
    while (count > 0) {
        const node_list *waiters = &graph->at[fresh[--count]].waiters;
        for (size_t i = 0; i < waiters->count; i++) {
            node *waiter = &graph->at[waiters->at[i]];
            if (waiter->can_go_on || (waiter->needs_all && ++waiter->heard < waiter->awaited.count))
                continue;
            waiter->can_go_on = true;
            fresh[count++] = waiters->at[i];
        }
    }
    free(fresh);
    return TARC_OK;
}

static void visit(graph *graph, uint32_t index, node_list *path)
{
    node *node = &graph->at[index];
    if (node->visit != UNSEEN || node->left_out)
        return;
    node->visit = ON_PATH;
    node->next_edge = 0;
    path->at[path->count++] = index;
}

/* Depth first. An edge back into the path closes a cycle, whose nodes then leave the graph. */
static tarc_status search(graph *graph, node_list *path, cycle_callback *callback, void *context)
{
    while (path->count > 0) {
        node *last = &graph->at[path->at[path->count - 1]];
        if (last->next_edge == last->awaited.count) {
            last->visit = DONE;
            path->count--;
            continue;
        }
        uint32_t next = last->awaited.at[last->next_edge++];
        size_t length = path->count;
        while (graph->at[next].visit == ON_PATH)
            graph->at[path->at[--path->count]].visit = DONE;
        if (path->count < length)
            TRY(callback(context, path->at + path->count, length - path->count));
        visit(graph, next, path);
    }
    return TARC_OK;
}

tarc_status graph_find_cycles(graph *graph, cycle_callback *callback, void *context)
{
    node_list path = {.at = calloc(graph->count + 1, sizeof(uint32_t))};
    NEED(path.at);
    for (size_t i = 0; i < graph->count; i++)
        graph->at[i].visit = UNSEEN;
    tarc_status status = TARC_OK;
    for (uint32_t start = 0; start < graph->count && status == TARC_OK; start++) {
        visit(graph, start, &path);
        status = search(graph, &path, callback, context);
    }
    free(path.at);
    return status;
}

void graph_free(graph *graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        free(graph->at[i].awaited.at);
        free(graph->at[i].waiters.at);
    }
    free(graph->at);
}
