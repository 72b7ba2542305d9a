/* The Schur decomposition. */
#include "ops/containment.h"
#include "ops/decomposition.h"
#include "ops/diagonal.h"
#include "ops/perturbation.h"
#include "ops/solve.h"

extern const primitive schur_primitive, eig_primitive;

/* The X for which X T - T X = M, as far as r allows: V (r(w[j] - w[i]) o (V^-1 M V)) V^-1. Where V
 * has no inverse, `sound` becomes false. */
static lw_array *eigenspace_motion(lw_scope *s, lw_array *t, lw_array *m, lw_array **sound) {
    lw_array *eig[3];
    apply_into(s, &eig_primitive, &(decomposition_attributes){0}, 1, &t, eig);
    if (!scope_ok(s)) return poison;
    lw_dim n = t->shape[t->rank - 1];
    lw_array *v = eig[2], *inverse = solve_system(s, v, lw_eye(s, v->dtype, n, n, 0)).x;
    *sound = lw_logical_and(s, *sound, all_finite(s, inverse));
    inverse = cleared(s, *sound, 2, inverse);

    lw_array *gaps = reciprocal_gaps(s, eig[1], tie_width(s, eig[1], size_value(s, n, LW_FLOAT64)));
    lw_array *mixing = full_matmul(s, inverse, full_matmul(s, m, v));
    lw_array *x = full_matmul(s, v, full_matmul(s, lw_multiply(s, gaps, mixing), inverse));
    return dtype_is(t->dtype, KIND_COMPLEX) ? x : lw_real(s, x);
}

/* The rotations within the blocks [m, b; c, m] of a real form that keep each diagonal equal. One by
 * the angle x adds x (b + c) to the first entry, and takes as much from the second. */
static lw_array *block_spin(lw_scope *s, lw_array *t, lw_array *dt, lw_array *in_block) {
    if (!scope_ok(s)) return poison;
    lw_array *diagonal = diagonal_of(s, dt, 0, dt->rank - 2, dt->rank - 1);
    lw_array *excess = lw_subtract(s, as_column(s, diagonal), as_row(s, diagonal));
    lw_array *rate = reciprocal_beyond(s, lw_add(s, t, adjoint(s, t)), rounding_width(s, t));
    rate = lw_where(s, in_block, lw_multiply(s, rate, lw_float(s, 0.5)), lw_int(s, 0));
    return skew_from_lower(s, lw_multiply(s, excess, rate));
}

/* With M = Z^H dA Z and dZ = Z W, dT = M + T W - W T. The leading columns of Z span eigenspaces, so
 * below the blocks of T the skew-Hermitian W moves as those do. Within the blocks it keeps their
 * standard form, and the phases of Z. */
static void schur_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                      lw_array **result_tangents) {
    lw_dim n = core_shape(c, 0)[0];
    lw_array *factors[2], *sound = decomposition_factors(s, c, &schur_primitive, factors);
    lw_array *t = cleared(s, sound, 2, factors[0]), *z = cleared(s, sound, 2, factors[1]);
    lw_array *m = in_basis(s, tangents[0], z);
    lw_array *is_lower = lw_less(s, as_row(s, iota(s, n)), as_column(s, iota(s, n)));
    lw_array *is_below = lw_logical_and(s, is_lower, lw_equal(s, t, lw_int(s, 0)));

    lw_array *motion = eigenspace_motion(s, t, m, &sound);
    lw_array *spin = skew_from_lower(s, lw_where(s, is_below, motion, lw_int(s, 0)));
    lw_array *dt = lw_add(s, m, commutator(s, t, spin));
    if (!dtype_is(t->dtype, KIND_COMPLEX)) {
        lw_array *within = block_spin(s, t, dt, lw_logical_xor(s, is_lower, is_below));
        dt = lw_add(s, dt, commutator(s, t, within));
        spin = lw_add(s, spin, within);
    }
    lw_array *dz = full_matmul(s, z, spin);
    if (dtype_is(t->dtype, KIND_COMPLEX)) remove_drift(s, t, z, phase_drift(s, z, dz), &dt, &dz);
    dt = lw_where(s, is_below, lw_int(s, 0), dt);
    result_tangents[1] = tainted_throughout(s, sound, dt, tangents[0]);
    result_tangents[2] = tainted_throughout(s, sound, dz, tangents[0]);
}

const primitive schur_primitive = {
    DECOMPOSITION("schur", LANE_SCHUR, 2, similarity_shape, schur_jvp)};

lw_similarity lw_schur(lw_scope *s, lw_array *a, bool complex_form,
                       const lw_linalg_options *options) {
    if (complex_form && array_check(s, "schur", a))
        a = promote(s, "schur", a, dtype_complex(dtype_computed(dtype_inexact(a->dtype))));
    lw_array *factors[2];
    decompose(s, &schur_primitive, a, false, options, factors);
    return (lw_similarity){factors[0], factors[1]};
}
