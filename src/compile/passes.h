/* The passes of the compiler. Each takes time in proportion to the size of the graph. */
#ifndef LANEWISE_COMPILE_PASSES_H
#define LANEWISE_COMPILE_PASSES_H

#include "graph/function.h"
#include "graph/graph.h"

/* Traces `f`, which replays a graph. On the way it computes what is constant, inlines what can be,
 * and records only the first of nodes that are the same. NULL on error. */
graph *simplify(lw_scope *s, routine f, array_list like);

/* Moves each constant that only one GPU's kernels read to that GPU, once for all runs. */
void move_constants(lw_scope *s, graph *g);

/* Drops the nodes that nothing needs, and replaces groups of the others by regions. The graph can
 * still be run and batched afterwards, but not differentiated. */
void fuse(lw_scope *s, graph *g);

/* Lets the regions of a fused graph that are equal be one. */
void share_repeated_regions(lw_scope *s, graph *g);

/* All of these, on the graph of `f` and on every graph that it holds. `lenders` is for
 * scatter_in_place. */
graph *compile(lw_scope *s, routine f, array_list like, int lenders);

typedef struct {
    int64_t region_count, buffer_count;
    int64_t peak_bytes; /* INT64_MAX if a size has no upper bound */
} memory_plan;

/* The arrays that a run makes, each at its largest, if the inputs are row-major. */
memory_plan plan_memory(lw_scope *s, const graph *g);

#endif
