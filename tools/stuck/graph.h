/* A graph of who waits for whom. Everything here takes time in proportion to its size. */
#ifndef TOOLS_STUCK_GRAPH_H
#define TOOLS_STUCK_GRAPH_H

#include "common/memory.h"

#include <stdbool.h>
#include <stdint.h>

typedef ARRAY(uint32_t) node_list;

typedef struct node {
    node_list awaited, waiters;
    bool needs_all; /* of the awaited to go on; otherwise one is enough */
    bool can_go_on;
    bool left_out; /* of the search for cycles */
} node;

typedef ARRAY(node) graph;

uint32_t graph_add_node(graph *graph, bool needs_all);
void graph_add_edge(graph *graph, uint32_t waiter, uint32_t awaited);

/* Spreads can_go_on from the nodes that have it to those that wait for them. */
void graph_spread(graph *graph);

/* Reports cycles that share no node, at least one if there is any, each from its lowest node. */
typedef void cycle_callback(void *context, const uint32_t *nodes, size_t count);
void graph_find_cycles(const graph *graph, cycle_callback *callback, void *context);

void graph_free(graph *graph);

#endif
