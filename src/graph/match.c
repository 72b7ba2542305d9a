#include "graph/match.h"

#include "graph/sizes.h"

typedef struct {
    const graph *g;
    lw_array *const *inputs;
    dim_bindings bindings;
} matching;

/* The predicate that leads a body's inputs is not counted. */
static void fail_to_match(lw_scope *s, const matching *m, int index, const char *detail) {
    const value *wanted = m->g->inputs[index];
    const lw_array *x = m->inputs[index];
    scope_fail(s, x->dtype == wanted->dtype ? LW_ERROR_VALUE : LW_ERROR_TYPE,
               "input %d must be %s of shape %s, but is %s of shape %s%s",
               index - (m->g->active != NULL), lw_dtype_name(wanted->dtype),
               shape_phrase(wanted->rank, wanted->shape).chars, lw_dtype_name(x->dtype),
               array_shape_phrase(x).chars, detail);
}

static void bind_within_bounds(lw_scope *s, matching *m, int index, lw_dim symbol, lw_dim size) {
    dim_range range = dim_bounds(symbol);
    bool high_enough = size == symbol || require(s, "an input", range.low, DIM_AT_MOST, size);
    if (!high_enough ||
        (size != symbol && !require(s, "an input", size, DIM_AT_MOST, range.high))) {
        phrase detail = {0};
        phrase_append(&detail, ": size %s is %s, but its %s is %s", dim_phrase(symbol).chars,
                      dim_phrase(size).chars, high_enough ? "maximum" : "minimum",
                      dim_phrase(high_enough ? range.high : range.low).chars);
        fail_to_match(s, m, index, detail.chars);
    }
    dim_bind(s, &m->bindings, symbol, size);
}

/* Returns whether an input has a size that is symbolic, but more than a symbol. */
static bool bind_plain_symbols(lw_scope *s, matching *m) {
    bool has_formula = false;
    for (int i = 0; i < m->g->input_count; i++)
        for (int axis = 0; axis < m->inputs[i]->rank; axis++) {
            lw_dim d = m->g->inputs[i]->shape[axis];
            if (!dim_is_symbol(d))
                has_formula |= dim_is_symbolic(d);
            else if (!dim_is_bound(&m->bindings, d))
                bind_within_bounds(s, m, i, d, m->inputs[i]->shape[axis]);
        }
    return has_formula;
}

/* Returns whether it found another symbol. */
static bool solve_formulas(lw_scope *s, matching *m) {
    bool found = false;
    for (int i = 0; i < m->g->input_count; i++)
        for (int axis = 0; axis < m->inputs[i]->rank; axis++) {
            lw_dim size, symbol = dim_solve(s, m->g->inputs[i]->shape[axis],
                                            m->inputs[i]->shape[axis], &m->bindings, &size);
            if (symbol) bind_within_bounds(s, m, i, symbol, size);
            found |= symbol != 0;
        }
    return found && scope_ok(s);
}

static void check_axis(lw_scope *s, const matching *m, int index, int axis) {
    lw_dim wanted = m->g->inputs[index]->shape[axis],
           unknown = unbound_symbol(s, wanted, &m->bindings);
    lw_dim size = dim_substitute(s, wanted, &m->bindings);
    /* A graph that runs in the trace where it was made may leave that trace's symbols as they are.
     */
    if (size == m->inputs[index]->shape[axis]) return;
    if (!unknown && require(s, "an input", size, DIM_EQUAL, m->inputs[index]->shape[axis])) return;

    phrase detail = {0};
    if (unknown) {
        phrase_append(
            &detail, ": size %s cannot be solved from %s. Give it an axis of its own, in any input",
            dim_phrase(unknown).chars, dim_phrase(wanted).chars);
    } else if (dim_is_symbolic(wanted)) {
        some_symbols used = first_symbols(s, 1, &wanted);
        phrase_append(&detail, ": no sizes fit, since axis %d would have %s with", axis,
                      dim_phrase(size).chars);
        for (int i = 0; i < used.count; i++)
            phrase_append(&detail, "%s %s = %s", i ? "," : "", dim_phrase(used.items[i]).chars,
                          dim_phrase(dim_substitute(s, used.items[i], &m->bindings)).chars);
    }
    fail_to_match(s, m, index, detail.chars);
}

dim_bindings graph_match(lw_scope *s, const graph *g, lw_array *const *inputs) {
    matching m = {g, inputs};
    bool is_plain = true;
    for (int i = 0; scope_ok(s) && i < g->input_count; i++) {
        const value *wanted = g->inputs[i];
        const lw_array *x = inputs[i];
        if (x->dtype != wanted->dtype || x->rank != wanted->rank) fail_to_match(s, &m, i, "");
        is_plain &= shape_equal(x->rank, x->shape, wanted->rank, wanted->shape) &&
                    !shape_is_symbolic(x->rank, x->shape);
    }
    if (is_plain || !scope_ok(s)) return m.bindings;
    for (bool goes_on = bind_plain_symbols(s, &m); goes_on;) goes_on = solve_formulas(s, &m);
    for (int i = 0; i < g->input_count; i++)
        for (int axis = 0; axis < inputs[i]->rank && scope_ok(s); axis++)
            check_axis(s, &m, i, axis);
    return m.bindings;
}
