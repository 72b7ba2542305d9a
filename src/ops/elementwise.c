#include "ops/elementwise.h"

void elementwise_shape(lw_scope *s, call *c) {
    const elementwise_variant *variant = c->primitive->variant;
    if (!require_dtypes(s, c, 0, variant->kinds)) return;
    lw_dtype dtype = c->operands[0]->dtype;
    if (variant->result == GIVES_BOOL) dtype = LW_BOOL;
    if (variant->result == GIVES_REAL_PART) dtype = dtype_real_part(dtype);
    declare_result(s, c, 0, dtype, 0, NULL);
}

void elementwise_lower(lw_scope *s, const call *c, region *r) {
    const elementwise_variant *variant = c->primitive->variant;
    region_map(s, r, variant->op, r->input_count, r->inputs, r->outputs[0]);
}

void chain_rule(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result_tangents) {
    const elementwise_variant *variant = c->primitive->variant;
    for (int i = 0; i < c->operand_count; i++) {
        point at = {c->operands[0], c->operands[c->operand_count - 1], c->results[0], i == 1};
        lw_array *slope = tangents[i] ? variant->slope(s, at) : NULL;
        if (slope)
            result_tangents[0] =
                add_tangents(s, result_tangents[0], lw_multiply(s, tangents[i], slope));
    }
}

static lw_array *promote_and_apply(lw_scope *s, const primitive *p, lw_array **operands) {
    if (!arrays_check(s, p->name, p->operand_count, operands)) return poison;
    dtype_kinds kinds = ((const elementwise_variant *)p->variant)->kinds;
    lw_dtype dtype = common_dtype(p->operand_count, operands);
    if (!(kinds & KINDS_INTEGER)) dtype = dtype_inexact(dtype);
    for (int i = 0; i < p->operand_count; i++)
        operands[i] = promote(s, p->name, operands[i], dtype);
    return apply(s, p, NULL, operands);
}

lw_array *unary(lw_scope *s, const primitive *p, lw_array *x) {
    return promote_and_apply(s, p, &x);
}

lw_array *binary(lw_scope *s, const primitive *p, lw_array *x, lw_array *y) {
    return promote_and_apply(s, p, (lw_array *[]){x, y});
}
