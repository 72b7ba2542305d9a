#include "train/layer.h"

#include "compile/program.h"
#include "graph/trace.h"

/* Compiling a layer takes about as long as running it on this many elements, so that above it
 * there is little for a cache to save. */
enum { WORTH_COMPILING = 1 << 15 };

typedef struct {
    routine f;
    int count;
    const bool *is_given;
} optional_inputs;

static array_list call_with_gaps(lw_scope *s, array_list given, void *context) {
    const optional_inputs *all = context;
    return routine_run(s, all->f, list_place(s, given, all->count, all->is_given));
}

array_list run_layer(lw_scope *s, routine f, array_list inputs) {
    const lw_array *x = inputs.items[0];
    if (!scope_ok(s) || is_tracing() || x->value || array_size(x) < WORTH_COMPILING)
        return routine_run(s, f, inputs);
    optional_inputs all = {f, inputs.count, list_marks(s, inputs)};
    array_list given = list_pick(s, inputs, all.is_given);
    return program_run(s, program_new(s, (routine){call_with_gaps, &all}, given, (donation){0}),
                       given);
}
