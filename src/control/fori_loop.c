/* A counted loop is a scan if the count is known or a symbolic size, and else a while loop. The
 * counter leads the state. */
#include "base/checked.h"
#include "control/loop.h"
#include "ops/literal.h"

typedef struct {
    routine body;
    lw_array *upper;
    array_list initial;
} counted_loop;

static array_list is_below_upper(lw_scope *s, array_list state, void *context) {
    return list_copy(s,
                     LIST_OF(lw_less(s, first_of(state), ((const counted_loop *)context)->upper)));
}

static array_list step_and_count(lw_scope *s, array_list state, void *context) {
    array_list next = routine_run(s, ((const counted_loop *)context)->body, state);
    if (next.count != state.count - 1)
        scope_fail(s, LW_ERROR_VALUE, "fori_loop: the state has %d arrays, but the body returns %d",
                   state.count - 1, next.count);
    for (int i = 0; i < next.count && scope_ok(s); i++) {
        const lw_array *before = state.items[1 + i], *after = next.items[i];
        /* Leave a literal, a state that began as one, and symbolic sizes to the loop, which may
         * convert them. */
        bool may_settle =
            after->is_literal || ((const counted_loop *)context)->initial.items[i]->is_literal;
        bool is_symbolic = shape_is_symbolic(before->rank, before->shape) ||
                           shape_is_symbolic(after->rank, after->shape);
        if (!may_settle && !is_symbolic) require_steady_part(s, "fori_loop", i, before, after);
    }
    lw_array *counter = lw_add(s, first_of(state), lw_int(s, 1));
    if (first_of(state)->is_literal) counter = as_traced_number(s, counter);
    return list_join(s, LIST_OF(counter), next);
}

static bool is_data(const lw_array *bound) { return bound->value && !is_symbolic_literal(bound); }

static lw_dim step_count(lw_scope *s, lw_array *lower, lw_array *upper) {
    if (lower->value || upper->value)
        return dim_max(
            s, dim_subtract(s, read_size(s, "fori_loop", upper), read_size(s, "fori_loop", lower)),
            0);
    int64_t first, end;
    read_scalar(s, "fori_loop", lower, LW_INT64, &first);
    read_scalar(s, "fori_loop", upper, LW_INT64, &end);
    return end > first ? saturating_add(end, saturating_multiply(first, -1)) : 0;
}

array_list call_fori_loop(lw_scope *s, lw_array *lower, lw_array *upper, routine body,
                          array_list state) {
    array_list bounds = LIST_OF(lower, upper);
    if (!arrays_check(s, "fori_loop", 2, bounds.items)) return empty_list;
    lw_dtype dtype = common_dtype(2, bounds.items);
    if (dtype_check(s, "fori_loop", dtype, KINDS_INTEGER) && (lower->rank > 0 || upper->rank > 0))
        scope_fail(s, LW_ERROR_VALUE,
                   "fori_loop: the bounds must be scalars, but have shapes %s and %s",
                   array_shape_phrase(lower).chars, array_shape_phrase(upper).chars);
    counted_loop loop = {body, promote(s, "fori_loop", upper, dtype), state};
    routine step = {step_and_count, &loop};
    state = list_join(s, LIST_OF(promote(s, "fori_loop", lower, dtype)), state);
    if (is_data(lower) || is_data(upper))
        return list_tail(call_while_loop(s, (routine){is_below_upper, &loop}, step, state), 1);
    lw_dim length = step_count(s, lower, upper);
    return list_tail(call_scan(s, step, state, empty_list, &length, false), 1);
}
