/* The roots of polynomials. */
#include "lanewise/matrix_functions.h"
#include "lanewise/searching.h"
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"

static void roots_shape(lw_scope *s, call *c) {
    if (!decomposition_begin(s, c)) return;
    lw_dim degree = dim_max(s, dim_subtract(s, core_shape(c, 0)[0], 1), 0);
    declare_result(s, c, 1, dtype_complex(c->operands[0]->dtype), 1, &degree);
}

static void roots_lower(lw_scope *s, const call *c, region *r) {
    slot sizes = {.shape = (int64_t[]){r->inputs[0]->rows, r->outputs[1]->rows}};
    lane_problem problem = lane_problem_for(s, c, &sizes);
    problem.max_sweeps = (int)((const decomposition_attributes *)c->attributes)->max_sweeps;
    region_lanes(s, r, LANE_ROOTS, problem, 1, r->inputs, 2, r->outputs);
}

static lw_array *backward(lw_scope *s, lw_array *x) { return lw_flip(s, x, 1, (int[]){-1}); }

/* The matrix of the derivatives of the roots z by the n + 1 coefficients: p(z) = 0 gives
 * dz = -dp(z) / p'(z). Outside the unit circle it uses x = 1 / z, a root of the reversed
 * polynomial, so that no power overflows. A multiple root has no derivative, and gets 0 if p'(z) is
 * exactly 0.
 */
static lw_array *sensitivities(lw_scope *s, lw_array *coefficients, lw_array *z, lw_dim n) {
    lw_array *one = lw_int(s, 1), *column = as_column(s, z), *row = as_row(s, coefficients);
    lw_array *outside = lw_greater(s, lw_abs(s, column), one);
    lw_array *far = lw_where(s, outside, column, one);
    lw_array *x = lw_where(s, outside, lw_reciprocal(s, far), column);
    lw_array *copies = lw_multiply(s, x, uniform(s, 1, z->dtype, 1, &n));
    lw_array *powers = lw_cumulative_prod(s, copies, -1, true);
    lw_array *rising = lw_where(s, outside, row, backward(s, row));
    if (!scope_ok(s)) return poison;

    int last = powers->rank - 1;
    lw_array *exponents = lw_astype(s, lw_add(s, iota(s, n), one), dtype_real_part(z->dtype));
    lw_array *terms = lw_multiply(s, slice_axis(s, rising, last, 1, n, 1), exponents);
    terms = lw_multiply(s, terms, slice_axis(s, powers, last, 0, n, 1));
    lw_array *slope = lw_sum(s, terms, 1, &last, true);
    lw_array *factor = lw_multiply(s, far, reciprocal_beyond(s, slope, lw_int(s, 0)));
    lw_array *monomials =
        lw_where(s, outside, lw_multiply(s, powers, far), lw_negative(s, backward(s, powers)));
    return lw_multiply(s, monomials, factor);
}

/* A root can be far more sensitive to one coefficient than a number can say, so a coefficient that
 * does not move must not count. */
static void roots_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                      lw_array **result_tangents) {
    lw_array *z = c->results[1], *sound = has_results(s, c->results[0]);
    lw_dim n = z->shape[z->rank - 1];
    if (n == 0) return;
    lw_array *exists = lw_isfinite(s, z);
    lw_array *jacobian =
        sensitivities(s, cleared(s, sound, 1, c->operands[0]), cleared(s, exists, 0, z), n);
    lw_array *dc = as_row(s, tainted(s, sound, 1, tangents[0]));
    lw_array *dz = lw_sum(s, multiply_nonzero(s, dc, jacobian), 1, (int[]){-1}, false);
    lw_array *is_missing = lw_logical_and(s, as_column(s, sound), lw_logical_not(s, exists));
    result_tangents[1] = tainted(s, sound, 1, lw_where(s, is_missing, lw_int(s, 0), dz));
}

const primitive roots_primitive = {
    .name = "roots",
    .operand_count = 1,
    .result_count = 2,
    .attributes = {sizeof(decomposition_attributes), decomposition_fields},
    .core_rank = 1,
    .shape = roots_shape,
    .lower = roots_lower,
    .jvp = roots_jvp,
};

lw_array *lw_roots(lw_scope *s, lw_array *coefficients, const lw_linalg_options *options) {
    lw_array *z;
    decompose(s, &roots_primitive, coefficients, false, options, &z);
    return z;
}
