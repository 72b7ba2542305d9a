/* A placeholder is a traced array of no trace, so that whatever would read it finds an error
 * instead. */
#include "graph/trace.h"
#include "lanewise/symbolic.h"

lw_array *lw_placeholder(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    static trace_token token = {.transform = "lw_placeholder, which only describes an input"};
    static value in_no_graph;
    if (!dtype_check(s, "Spec", dtype, KINDS_ALL) || !shape_check(s, "Spec", rank, shape))
        return poison;
    lw_array *x = array_new(s, dtype, rank, shape);
    if (!scope_ok(s)) return poison;
    x->owner = &token.header;
    x->value = &in_no_graph;
    return x;
}
