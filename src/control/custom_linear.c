/* The linear map of a custom_vjp, which is known only by its transpose, the user's backward
 * function. The operands are the residuals and then the tangents. The option is the number of
 * residuals, of which the first is the predicate. Forward mode transposes the backward function in
 * turn. */
#include "control/autocast_bodies.h"
#include "control/opaque.h"

typedef struct {
    const opaque_attributes *map;
    array_list tangents, results; /* their cores, without contents */
} linear_map;

static int residual_count(const opaque_attributes *map) { return (int)map->option; }

static linear_map map_of(lw_scope *s, const call *c) {
    return (linear_map){c->attributes, list_tail(cores_of(s, c), residual_count(c->attributes)),
                        result_cores_of(s, c)};
}

/* (residuals..., cotangents...) -> cotangents. A literal stands for that number everywhere. */
static array_list run_backward(lw_scope *s, array_list inputs, void *context) {
    const linear_map *linear = context;
    array_list found =
        list_copy(s, with_effect_predicate(s, first_of(inputs), routine_of(linear->map->function),
                                           list_tail(inputs, 1)));
    if (found.count != linear->tangents.count)
        scope_fail(
            s, LW_ERROR_VALUE,
            "custom_vjp: the function has %d inputs, but its backward rule returns %d cotangents",
            linear->tangents.count, found.count);
    for (int i = 0; i < found.count && scope_ok(s); i++) {
        lw_array *x = found.items[i], *like = linear->tangents.items[i];
        if (x->is_literal)
            x = lw_broadcast_to(s, lw_astype(s, x, like->dtype), like->rank, like->shape);
        found.items[i] = or_zeros(
            s, tangent_for(s, "custom_vjp: the backward rule's cotangent", i, x, like), like);
    }
    return found;
}

static array_list run_forward(lw_scope *s, array_list operands, void *context) {
    const linear_map *linear = context;
    int count = residual_count(linear->map);
    array_list inputs = list_join(s, list_head(operands, count), linear->results);
    array_list found =
        transpose_routine(s, (routine){run_backward, context}, inputs, list_tail(operands, count));
    return instantiate(s, list_tail(found, count), linear->results);
}

static array_list run_batch_forward(lw_scope *s, array_list operands, void *c) {
    linear_map linear = map_of(s, c);
    return over_batch(s, (routine){run_forward, &linear}, operands, cores_of(s, c));
}

static void linear_perform(lw_scope *s, const call *c) {
    list_store(s, run_batch_forward(s, operands_of(c), (void *)c), c->results);
}

static void linear_map_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    dual_list found = jvp_call(s, "custom_vjp", (routine){run_batch_forward, (void *)c},
                               (dual_list){operands_of(c), list_view(c->operand_count, t)});
    list_store(s, found.primals, c->results);
    list_store(s, found.tangents, out);
}

static void linear_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    linear_map linear = map_of(s, c);
    int count = residual_count(linear.map);
    array_list results = list_view(linear.results.count, c->results);
    array_list inputs = list_join(s, list_head(operands_of(c), count),
                                  instantiate(s, list_view(results.count, g), results));
    array_list cores = list_join(s, list_head(cores_of(s, c), count), linear.results);
    list_store(s, over_batch(s, (routine){run_backward, &linear}, inputs, cores), out + count);
}

static void linear_autocast(lw_scope *s, caster *c, const node *n, lw_array **operands,
                            lw_array **results) {
    opaque_attributes map = *(const opaque_attributes *)n->attributes;
    map.function = autocast_inside(s, c, map.function);
    restore_dtypes(s, n, operands);
    apply_into(s, n->primitive, &map, n->operand_count, operands, results);
}

const primitive custom_linear_primitive = {
    OPAQUE("custom_linear"),   .flags = PERFORMS_ANYWHERE | JVP_GIVES_RESULTS,
    .perform = linear_perform, .autocast = linear_autocast,
    .jvp = linear_map_jvp,     .transpose = linear_transpose};

array_list call_custom_linear(lw_scope *s, lw_function *backward, array_list residuals,
                              array_list tangents, array_list outputs) {
    residuals = list_join(s, LIST_OF(effect_predicate()), residuals);
    return apply_opaque(s, &custom_linear_primitive, backward, residuals.count,
                        list_join(s, residuals, tangents), outputs);
}
