#include "train/layer.h"

#include "compile/composite.h"

/* Compiling a layer takes about as long as running it on this many elements. So nothing is kept,
 * and a layer's settings need not be part of any key. */
enum { WORTH_COMPILING = 1 << 15 };

array_list run_layer(lw_scope *s, routine f, array_list inputs) {
    const lw_array *x = inputs.items[0];
    if (!scope_ok(s) || x->value || array_size(x) < WORTH_COMPILING)
        return routine_run(s, f, inputs);
    program_cache for_this_call = {0};
    array_list results = composite_run(s, &for_this_call, (donation){0}, f, inputs);
    cache_destroy(&for_this_call);
    return results;
}
