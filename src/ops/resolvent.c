#include "ops/resolvent.h"

#include "kernels/spectral_variants.h"
#include "ops/containment.h"
#include "ops/perturbation.h"
#include "ops/unchanged.h"

static void resolvent_shape(lw_scope *s, call *c) {
    if (require_square_operands(s, c, KIND_COMPLEX))
        declare_result(s, c, 0, c->operands[0]->dtype, 2, core_shape(c, 0));
}

static int values_come_second(const void *attributes, int operand) {
    (void)attributes;
    return operand == 1 ? 1 : 2;
}

static void resolvent_lower(lw_scope *s, const call *c, region *r) {
    lane_problem problem = lane_problem_for(s, c, r->inputs[0]);
    problem.variant = *(const int *)c->primitive->variant;
    problem.balance = ((const decomposition_attributes *)c->attributes)->balance != 0;
    problem.with_vectors = true;
    region_lanes(s, r, LANE_SCHUR, problem, c->operand_count, r->inputs, 1, r->outputs);
}

#define ON_SCHUR_FORM(text, operands, job)                                                         \
    .name = (text), .operand_count = (operands), .result_count = 1,                                \
    .attributes = {sizeof(decomposition_attributes), decomposition_fields},                        \
    .variant = &(const int){job}, .core_rank_of = values_come_second, .shape = resolvent_shape,    \
    .lower = resolvent_lower

/* It is the inverse, up to rounding. */
static void left_eigenvectors_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                                  lw_array **result_tangents) {
    if (tangents[3]) result_tangents[0] = cleared(s, all_finite(s, c->operands[3]), 2, tangents[3]);
}

const primitive left_eigenvectors_primitive = {
    ON_SCHUR_FORM("left_eigenvectors", 4, SCHUR_LEFT_EIGENVECTORS), .jvp = left_eigenvectors_jvp};

lw_array *left_eigenvectors(lw_scope *s, const decomposition_attributes *attributes, lw_array *a,
                            lw_array *w, lw_array *v, lw_array *inverse) {
    return apply(s, &left_eigenvectors_primitive, attributes, (lw_array *[]){a, w, v, inverse});
}

static void resolvent_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                          lw_array **result_tangents) {
    lw_array *y = c->results[0], *change = tangents[2];
    if (tangents[0]) change = add_tangents(s, change, full_matmul(s, tangents[0], y));
    if (tangents[1])
        change = add_tangents(s, change, lw_multiply(s, lw_negative(s, y), as_row(s, tangents[1])));
    result_tangents[0] = resolvent(s, c->attributes, c->operands[0], c->operands[1], change);
}

static void resolvent_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                                lw_array **cotangents) {
    if (is_linear(c->operands[0]) || is_linear(c->operands[1])) fail_not_linear(s, c->primitive);
    cotangents[2] = resolvent(s, c->attributes, adjoint(s, c->operands[0]),
                              conjugate(s, c->operands[1]), result_cotangents[0]);
}

const primitive resolvent_primitive = {ON_SCHUR_FORM("resolvent", 3, SCHUR_RESOLVENT),
                                       .jvp = resolvent_jvp, .transpose = resolvent_transpose};

lw_array *resolvent(lw_scope *s, const decomposition_attributes *attributes, lw_array *a,
                    lw_array *w, lw_array *c) {
    return apply(s, &resolvent_primitive, attributes, (lw_array *[]){a, w, c});
}
