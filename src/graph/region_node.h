/* A node that is a region of many steps. Only the compiler makes these. */
#ifndef LANEWISE_GRAPH_REGION_NODE_H
#define LANEWISE_GRAPH_REGION_NODE_H

#include "graph/graph.h"

typedef struct {
    object header;
    region region;
} fused_region;

typedef struct {
    fused_region *fused;
    const char *steps; /* the names of the primitives that it stands for */
} fused_attributes;

/* An empty region that belongs to the scope, or NULL. */
fused_region *fused_region_new(lw_scope *s, int input_count, int output_count);

extern const primitive fused_descriptor;

static inline bool is_fused(const node *n) { return n->primitive == &fused_descriptor; }

static inline const region *fused_region_of(const void *attributes) {
    return &((const fused_attributes *)attributes)->fused->region;
}

/* Gives a result the memory of an operand that is dead by then. Returns whether there was one. */
bool fused_reuse_memory(const call *c, int output);

#endif
