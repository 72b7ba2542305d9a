/* pure_callback. The operands are the predicate and the arguments, and the option says whether the
 * function takes a whole batch. */
#include "control/opaque.h"
#include "devices/devices.h"

/* Copies, because the function may reuse the memory that it returns. */
static void call_and_store(lw_scope *s, const call *c, array_list arguments,
                           array_list destinations) {
    const opaque_attributes *callback = c->attributes;
    array_list found = routine_run(s, routine_of(callback->function), arguments);
    if (found.count != destinations.count)
        scope_fail(s, LW_ERROR_VALUE,
                   "pure_callback: %d results were promised, but the function returns %d",
                   destinations.count, found.count);
    for (int i = 0; i < found.count && scope_ok(s); i++) {
        lw_array *x = found.items[i], *destination = destinations.items[i];
        if (x->is_literal) x = promote(s, "pure_callback", x, destination->dtype);
        if (array_check_concrete(s, "pure_callback", x) &&
            require_alike(s, "pure_callback", "result %d was promised as %s, but is %s", i,
                          destination, x) &&
            array_size(x) > 0)
            device_copy(s, x, destination);
    }
}

static array_list with_whole_batch(lw_scope *s, const call *c) {
    array_list operands = list_new(s, c->operand_count);
    for (int i = 0; i < operands.count; i++) operands.items[i] = with_batch(s, c, i);
    return operands;
}

static array_list items_at(lw_scope *s, array_list arrays, int64_t position) {
    array_list items = list_new(s, arrays.count);
    for (int i = 0; i < items.count; i++)
        items.items[i] = lw_select(s, arrays.items[i], 0, position);
    return items;
}

/* Goes down `axes` batch axes, one position at a time. Items for which the predicate is false keep
 * their zeros. */
static void call_along(lw_scope *s, const call *c, int axes, array_list operands,
                       array_list results) {
    if (axes == 0) {
        lw_array *any_active = lw_any(s, first_of(operands), LW_ALL_AXES, NULL, false);
        if (*any_active->data) call_and_store(s, c, list_tail(operands, 1), results);
        return;
    }
    size_t mark = lw_scope_mark(s);
    for (int64_t i = 0; scope_ok(s) && i < first_of(operands)->shape[0]; i++) {
        call_along(s, c, axes - 1, items_at(s, operands, i), items_at(s, results, i));
        lw_scope_rewind(s, mark, NULL, 0);
        scope_poll(s);
    }
}

static void callback_perform(lw_scope *s, const call *c) {
    const opaque_attributes *callback = c->attributes;
    array_list results = list_view(opaque_result_count(callback), c->results);
    for (int i = 0; i < results.count; i++)
        c->results[i] =
            lw_zeros(s, c->results[i]->dtype, c->results[i]->rank, c->results[i]->shape);
    call_along(s, c, callback->option ? 0 : c->batch_rank, with_whole_batch(s, c), results);
}

static void callback_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    (void)c, (void)t, (void)out;
    scope_fail(
        s, LW_ERROR_TYPE,
        "pure_callback has no derivative of its own; wrap it in custom_jvp or custom_vjp, or pass "
        "its arguments through stop_gradient");
}

const primitive pure_callback_primitive = {OPAQUE("pure_callback"), .perform = callback_perform,
                                           .jvp = callback_jvp};

array_list call_pure_callback(lw_scope *s, lw_function *f, array_list results, array_list inputs,
                              bool vectorized) {
    return apply_opaque(s, &pure_callback_primitive, f, vectorized,
                        list_join(s, LIST_OF(effect_predicate()), inputs), results);
}
