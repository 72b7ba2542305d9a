/* Sizes that are read from arrays, and checks that are left for when a graph runs. */
#ifndef LANEWISE_GRAPH_DATA_SIZES_H
#define LANEWISE_GRAPH_DATA_SIZES_H

#include "graph/graph.h"
#include "lanewise/symbolic.h"

/* Gives a symbol its value, for the nodes after it. Nothing in the graph's values shows that they
 * depend on it, so it is an effect, and one that even graph_rerun keeps. */
extern const primitive dim_from_primitive;
lw_dim symbol_defined_by(const node *n);

/* An integer scalar, moved into the range, as a size: a new symbol if the scalar is traced. */
lw_dim clamped_size(lw_scope *s, lw_array *x, dim_range range);

/* Leaves a check in the graph, whatever is known of the relation. */
void check_sizes(lw_scope *s, lw_status status, const char *operation, lw_dim a,
                 lw_relation relation, lw_dim b);
/* Whether a concrete predicate holds for any item. */
bool any_active(const lw_array *active);

void fail_without_value(lw_scope *s, lw_dim size);

#endif
