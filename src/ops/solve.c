#include "ops/solve.h"

#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"

static void solve_shape(lw_scope *s, call *c) {
    const lw_dim *a = core_shape(c, 0), *b = core_shape(c, 1);
    lw_dtype dtype = c->operands[0]->dtype;
    if (!require_dtypes(s, c, 0, KINDS_INEXACT)) return;
    if (dtype_computed(dtype) != dtype)
        scope_fail(s, LW_ERROR_TYPE, "solve: cannot work in %s", lw_dtype_name(dtype));
    if (!require(s, "solve", a[0], DIM_EQUAL, a[1]) || !require(s, "solve", a[0], DIM_EQUAL, b[0]))
        scope_fail(s, LW_ERROR_VALUE,
                   "solve: shapes %s and %s do not fit: the matrix must be square, with as many "
                   "rows as the right-hand side",
                   array_shape_phrase(c->operands[0]).chars,
                   array_shape_phrase(c->operands[1]).chars);
    declare_result(s, c, 0, LW_INT32, 0, NULL);
    declare_result(s, c, 1, dtype, 2, b);
}

static void solve_lower(lw_scope *s, const call *c, region *r) {
    region_lanes(s, r, LANE_SOLVE, lane_problem_for(s, c, r->inputs[1]), 2, r->inputs, 2,
                 r->outputs);
}

/* dx = a^-1 (db - da x). A right-hand side that is not finite spoils only its own column. Ones
 * stand in for such a column, so that da still shows in it, and the identity for a failed matrix.
 */
static void solve_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                      lw_array **result_tangents) {
    lw_dim n = core_shape(c, 0)[0];
    lw_array *solved = has_results(s, c->results[0]), *x = c->results[1];
    lw_array *sound_columns = lw_all(s, lw_isfinite(s, x), 1, (int[]){-2}, true);
    lw_array *a = lw_where(s, insert_axes(s, solved, solved->rank, 2), c->operands[0],
                           lw_eye(s, x->dtype, n, n, 0));
    lw_array *change = tangents[1] ? tainted(s, sound_columns, 0, tangents[1]) : NULL;
    if (tangents[0]) {
        x = lw_where(s, sound_columns, x, lw_int(s, 1));
        lw_array *da_x = lw_matmul(s, tainted(s, solved, 2, tangents[0]), x);
        change = add_tangents(s, change, lw_negative(s, da_x));
    }
    result_tangents[1] = tainted(s, sound_columns, 0, solve_system(s, a, change).x);
}

static void solve_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                            lw_array **cotangents) {
    if (is_linear(c->operands[0])) fail_not_linear(s, c->primitive);
    cotangents[1] = solve_system(s, adjoint(s, c->operands[0]), result_cotangents[1]).x;
}

const primitive solve_primitive = {
    .name = "solve",
    .operand_count = 2,
    .result_count = 2,
    .core_rank = 2,
    .shape = solve_shape,
    .lower = solve_lower,
    .jvp = solve_jvp,
    .transpose = solve_transpose,
};

solution solve_system(lw_scope *s, lw_array *a, lw_array *b) {
    lw_array *results[2];
    apply_into(s, &solve_primitive, NULL, 2, (lw_array *[]){a, b}, results);
    return (solution){results[0], results[1]};
}
