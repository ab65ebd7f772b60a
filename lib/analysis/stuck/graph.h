/* A graph of who waits for whom. Everything here takes time in proportion to its size. */
#ifndef TARC_ANALYSIS_GRAPH_H
#define TARC_ANALYSIS_GRAPH_H

#include "support/array.h"
#include "support/status.h"

typedef ARRAY(uint32_t) node_list;

typedef struct node {
    node_list awaited, waiters;
    bool needs_all; /* of the awaited to go on; otherwise one is enough */
    bool can_go_on;
    bool left_out; /* of the search for cycles */

    enum { UNSEEN, ON_PATH, DONE } visit;
    size_t heard, next_edge;
} node;

typedef ARRAY(node) graph;

tarc_status graph_add_node(graph *graph, bool needs_all);
tarc_status graph_add_edge(graph *graph, uint32_t waiter, uint32_t awaited);

/* Spreads can_go_on from the nodes that have it to those that wait for them. */
tarc_status graph_spread(graph *graph);

/* Reports cycles that share no node, at least one if there is any. */
typedef tarc_status cycle_callback(void *context, const uint32_t *nodes, size_t count);
tarc_status graph_find_cycles(graph *graph, cycle_callback *callback, void *context);

void graph_free(graph *graph);

#endif
