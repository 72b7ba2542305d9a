/* What a node, or a group of nodes, asks of a tile, and so which of them can share a region.
 *
 * A region's batch is some leading axes that all its values have. Whatever batch axes a node has
 * beyond those become part of its cores, which must stay small enough for the cache. */
#ifndef LANEWISE_COMPILE_FOOTPRINT_H
#define LANEWISE_COMPILE_FOOTPRINT_H

#include "graph/graph.h"

typedef struct {
    int rank;
    const lw_dim *batch;
    int64_t rows;   /* of the largest core */
    bool has_folds; /* then each step outside a region would be a pass of its own over the rows */
    bool has_lanes; /* a lane kernel takes one problem from each item, so its batch is fixed */
} footprint;

typedef enum {
    STAYS_APART,
    JOINS_AS_VIEW,
    JOINS_AS_STEPS,   /* those that its `lower` rule emits */
    JOINS_IN_PLACE_OF /* one whole-array step, which is the better way when it is alone */
} fusion_role;

typedef struct member {
    node *node;
    fusion_role role;
    step_kind kind; /* of that whole-array step, */
    scalar_op op;   /* and its operation */
    bool only_converts;
    footprint footprint;
    bool is_inside, is_outside; /* a view may be both */
    struct member *next;
} member;

member member_for(lw_scope *s, node *n);

/* How many leading axes are the same in both. */
int shared_batch_rank(footprint a, footprint b);
/* Widens `joint` to hold `other` too, with a batch of at most `rank` axes, if that fits. */
bool footprints_join(footprint *joint, footprint other, int rank);

/* The node as its rules expect it, with arrays that have no contents. */
call call_of_node(lw_scope *s, const node *n);

int64_t core_rows(const value *v, int batch_rank);

#endif
