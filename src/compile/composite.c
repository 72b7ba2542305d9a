#include "compile/composite.h"

#include "graph/trace.h"
#include "lanewise/creation.h"

/* A graph has no NULL, so there an empty vector of bool stands for it. */
static array_list with_blanks(lw_scope *s, array_list list) {
    lw_array *blank = lw_empty(s, LW_BOOL, 1, (lw_dim[]){0});
    list = list_copy(s, list);
    for (int i = 0; i < list.count; i++)
        if (!list.items[i]) list.items[i] = blank;
    return list;
}

static bool is_blank(const lw_array *x) {
    return x->dtype == LW_BOOL && x->rank == 1 && x->shape[0] == 0;
}

static array_list without_blanks(lw_scope *s, array_list list) {
    list = list_copy(s, list);
    for (int i = 0; i < list.count; i++)
        if (is_blank(list.items[i])) list.items[i] = NULL;
    return list;
}

static array_list run_between_blanks(lw_scope *s, array_list inputs, void *f) {
    return with_blanks(s, routine_run(s, *(routine *)f, without_blanks(s, inputs)));
}

/* It is being traced already, or has an input that would be taken for NULL. */
static bool must_run_as_it_is(lw_scope *s, array_list inputs) {
    for (int i = 0; i < inputs.count; i++)
        if (inputs.items[i] && (inputs.items[i]->value || is_blank(inputs.items[i]))) return true;
    return trace_for(s, "jit", 0, NULL) || effect_predicate() != always_true;
}

array_list composite_run(lw_scope *s, program_cache *cache, donation given, routine f,
                         array_list inputs) {
    if (!scope_ok(s) || must_run_as_it_is(s, inputs)) return routine_run(s, f, inputs);
    inputs = with_blanks(s, inputs);
    program *p = cache_find(s, cache, &inputs);
    if (!p) {
        p = program_new(s, (routine){run_between_blanks, &f}, inputs, given);
        cache_add(cache, p);
    }
    return without_blanks(s, program_run(s, p, inputs));
}
