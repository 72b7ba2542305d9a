/* A placeholder is a traced array of no trace, so that whatever would read it finds an error
 * instead. */
#include "graph/trace.h"
#include "lanewise/symbolic.h"

lw_array *lw_placeholder(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    static trace_token token = {.fate = "comes from lw_placeholder, and only describes an input"};
    if (!dtype_check(s, "Spec", dtype, KINDS_ALL) || !shape_check(s, "Spec", rank, shape))
        return poison;
    lw_array *x = array_new(s, dtype, rank, shape);
    if (!scope_ok(s)) return poison;
    trace_attach_to_nothing(x, &token);
    return x;
}
