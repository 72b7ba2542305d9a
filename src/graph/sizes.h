/* Requirements on sizes. One that is proved costs nothing, and one that symbols leave open becomes
 * a check in the graph. */
#ifndef LANEWISE_GRAPH_SIZES_H
#define LANEWISE_GRAPH_SIZES_H

#include "graph/primitive.h"

extern const primitive check_sizes_primitive;

bool require_symbolic(lw_scope *s, lw_status status, const char *operation, lw_dim a,
                      dim_relation relation, lw_dim b);

/* Returns false if the relation cannot hold, and leaves the caller to say why. */
static inline bool require(lw_scope *s, const char *operation, lw_dim a, dim_relation relation,
                           lw_dim b) {
    if (a == b) return true;
    if (dim_is_symbolic(a) || dim_is_symbolic(b))
        return require_symbolic(s, LW_ERROR_VALUE, operation, a, relation, b);
    return relation == DIM_AT_MOST && a < b;
}

/* The same where a check that fails is an error of indexing. */
static inline bool require_of_index(lw_scope *s, const char *operation, lw_dim a,
                                    dim_relation relation, lw_dim b) {
    return require_symbolic(s, LW_ERROR_INDEX, operation, a, relation, b);
}

/* As require, for `count` pairs of sizes that must be equal. */
bool require_equal(lw_scope *s, const char *operation, int count, const lw_dim *a, const lw_dim *b);
/* As require, for an array that must broadcast to that shape. */
bool require_stretch(lw_scope *s, const char *operation, const lw_array *x, int rank,
                     const lw_dim *shape);

/* Widens `shape`, which has room for any rank, to hold `other` too, by NumPy's rule. Only the
 * constant 1 stretches. Returns false if they do not fit. */
bool broadcast_into(lw_scope *s, const char *operation, int *rank, lw_dim *shape, int other_rank,
                    const lw_dim *other);

#endif
