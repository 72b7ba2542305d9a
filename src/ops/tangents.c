/* What derivative rules share, and the primitive that stops them. */
#include "lanewise/derivatives.h"
#include "ops/ops.h"

lw_array *zeros_view(lw_scope *s, const lw_array *like) {
    return uniform(s, 0, like->dtype, like->rank, like->shape);
}

lw_array *or_zeros(lw_scope *s, lw_array *x, const lw_array *like) {
    return x ? x : zeros_view(s, like);
}

lw_array *add_tangents(lw_scope *s, lw_array *a, lw_array *b) {
    return a && b ? lw_add(s, a, b) : a ? a : b;
}

lw_array *sum_to_shape(lw_scope *s, lw_array *x, int rank, const lw_dim *shape) {
    if (shape_equal(x->rank, x->shape, rank, shape)) return x;
    int axes[LW_MAX_RANK], count = 0, added = x->rank - rank;
    for (int i = 0; i < x->rank; i++)
        if (x->shape[i] != 1 && (i < added || shape[i - added] == 1)) axes[count++] = i;
    return lw_reshape(s, count > 0 ? lw_sum(s, x, count, axes, false) : x, rank, shape);
}

void linear_jvp(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result_tangents) {
    array_list operands = list_new(s, c->operand_count);
    for (int i = 0; i < operands.count; i++)
        operands.items[i] = or_zeros(s, tangents[i], c->operands[i]);
    apply_into(s, c->primitive, c->attributes, operands.count, operands.items, result_tangents);
}

void constant_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                  lw_array **result_tangents) {
    (void)s, (void)c, (void)tangents, (void)result_tangents;
}

void fail_not_linear(lw_scope *s, const primitive *p) {
    scope_fail(
        s, LW_ERROR_TYPE,
        "a custom rule uses %s, which is not linear in its tangents. Reverse mode needs the rule "
        "of a custom_jvp to be linear, and forward mode (hessian too) that of a custom_vjp. Write "
        "the rule for the mode that you use, or for second derivatives use jacrev twice",
        p->name);
}

int linear_factor(lw_scope *s, const call *c) {
    if (is_linear(c->operands[0]) && is_linear(c->operands[1])) fail_not_linear(s, c->primitive);
    return is_linear(c->operands[1]);
}

void identity_shape(lw_scope *s, call *c) {
    declare_result(s, c, 0, c->operands[0]->dtype, 0, NULL);
}

bool identity_view(const call *c, const lw_array *x, lw_array *result) {
    (void)c, (void)x, (void)result;
    return true;
}

const primitive stop_gradient_primitive = {
    .name = "stop_gradient",
    .operand_count = 1,
    .result_count = 1,
    .shape = identity_shape,
    .precision = PRECISION_WIDEST,
    .view = identity_view,
    .jvp = constant_jvp,
};

lw_array *lw_stop_gradient(lw_scope *s, lw_array *x) {
    return apply(s, &stop_gradient_primitive, NULL, &x);
}
