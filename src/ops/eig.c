/* The general eigenproblem. */
#include "lanewise/derivatives.h"
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"
#include "ops/resolvent.h"
#include "ops/solve.h"

extern const primitive eig_primitive;

static void eig_shape(lw_scope *s, call *c) {
    lw_dim n;
    if (!decomposition_begin_square(s, c, &n)) return;
    lw_dtype dtype = dtype_complex(c->operands[0]->dtype);
    declare_result(s, c, 1, dtype, 1, &n);
    if (c->primitive->result_count > 2) declare_result(s, c, 2, dtype, 2, (lw_dim[]){n, n});
}

/* An eigenproblem and its change. Nothing in it is NaN but the images that have no derivative. */
typedef struct {
    const decomposition_attributes *attributes;
    lw_array *a, *w, *v;
    lw_array *left;    /* V^-1 */
    lw_array *refined; /* for each eigenvalue, whether inverting V did not give its row of that */
    lw_array *image;   /* dA V */
    lw_array *dw;
} perturbed;

static lw_array *any_in_row(lw_scope *s, lw_array *x) {
    return lw_any(s, x, 1, (int[]){-1}, false);
}

/* V (r(w[j] - w[i]) o (V^-1 dA V)), up to a multiple of each vector.
 *
 * Dependent vectors cancel in that sum, so the refined columns are corrected by their residual in
 * dA v + A dv = dv w + v dw. Since that is zero but for rounding, at any A, the correction has no
 * derivative, once it has lost its part along v. A sum whose terms exceed 1 / eps has no digit to
 * correct, and is left out. */
static lw_array *vector_motion(lw_scope *s, perturbed p, lw_dim n) {
    lw_array *gaps = reciprocal_gaps(s, p.w, tie_width(s, p.w, size_value(s, n, LW_FLOAT64)));
    lw_array *mixing = lw_multiply(s, gaps, full_matmul(s, p.left, p.image));
    lw_array *refined = as_row(s, p.refined);
    lw_array *wild =
        lw_greater(s, largest_modulus(s, p.left), lw_float(s, 1 / spacing_at_one(p.left)));
    mixing = lw_where(s, lw_logical_and(s, refined, wild), lw_int(s, 0), mixing);
    lw_array *dv = full_matmul(s, p.v, mixing);

    lw_array *residual = lw_subtract(
        s, lw_add(s, p.image, full_matmul(s, p.a, dv)),
        lw_add(s, lw_multiply(s, dv, as_row(s, p.w)), lw_multiply(s, p.v, as_row(s, p.dw))));
    lw_array *correction = resolvent(s, p.attributes, lw_stop_gradient(s, p.a),
                                     lw_stop_gradient(s, p.w), cleared(s, refined, 0, residual));
    lw_array *v = lw_stop_gradient(s, p.v);
    lw_array *along = lw_multiply(s, v, as_row(s, column_products(s, v, correction)));
    return lw_add(s, dv, cleared(s, refined, 0, lw_subtract(s, correction, along)));
}

/* dw = diag(V^-1 dA V). Each vector's motion loses the multiple of it that would change its length
 * or its phase. An eigenpair with no left vector is treated like one of a matrix that failed. */
static void eig_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                    lw_array **result_tangents) {
    lw_dim n = core_shape(c, 0)[0];
    lw_array *factors[2], *succeeded = decomposition_factors(s, c, &eig_primitive, factors);
    lw_array *inverse = solve_system(s, factors[1], lw_eye(s, factors[1]->dtype, n, n, 0)).x;
    perturbed p = {.attributes = c->attributes};
    p.a = promote(s, "eig", c->operands[0], factors[1]->dtype);
    p.left = left_eigenvectors(s, p.attributes, p.a, factors[0], factors[1], inverse);
    lw_array *sound = any_in_row(s, lw_not_equal(s, p.left, lw_int(s, 0)));

    p.v = cleared(s, succeeded, 2, factors[1]);
    p.image = full_matmul(s, tainted(s, succeeded, 2, tangents[0]), p.v);
    p.image = tainted(s, as_row(s, sound), 0, p.image);
    p.dw =
        lw_sum(s, lw_multiply(s, lw_matrix_transpose(s, p.left), p.image), 1, (int[]){-2}, false);
    result_tangents[1] = tainted(s, sound, 0, p.dw);
    if (c->primitive != &eig_primitive) return;

    p.a = cleared(s, succeeded, 2, p.a);
    p.w = cleared(s, succeeded, 1, factors[0]);
    p.refined = lw_logical_and(s, sound, any_in_row(s, lw_not_equal(s, p.left, inverse)));
    lw_array *dv = vector_motion(s, p, n);
    lw_array *growth = as_row(s, lw_real(s, column_products(s, p.v, dv)));
    dv = lw_subtract(s, dv, lw_multiply(s, p.v, lw_add(s, growth, phase_drift(s, p.v, dv))));
    result_tangents[2] = tainted(s, as_row(s, sound), 0, dv);
}

const primitive eig_primitive = {DECOMPOSITION("eig", LANE_EIG, 2, eig_shape, eig_jvp)};
const primitive eigvals_primitive = {DECOMPOSITION("eigvals", LANE_EIG, 1, eig_shape, eig_jvp)};

lw_eig_result lw_eig(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *factors[2];
    decompose(s, &eig_primitive, a, false, options, factors);
    return (lw_eig_result){factors[0], factors[1]};
}

lw_array *lw_eigvals(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *values;
    decompose(s, &eigvals_primitive, a, false, options, &values);
    return values;
}
