/* Running the graph of one item on a batch. An array is batched if it has one more axis than its
 * value in the graph, and that axis is its first. */
#ifndef LANEWISE_TRANSFORMS_BATCHING_H
#define LANEWISE_TRANSFORMS_BATCHING_H

#include "graph/graph.h"

static inline bool is_batched(const lw_array *x, const value *traced) {
    return x->rank > traced->rank;
}

/* The rule for every primitive that has none of its own. */
void batch_by_broadcasting(lw_scope *s, const node *n, lw_array **operands, lw_array **results);

void run_batched(lw_scope *s, const graph *g, lw_array *const *inputs, lw_array **outputs);

#endif
