/* The Cholesky factorisation. */
#include "ops/containment.h"
#include "ops/elimination.h"
#include "ops/perturbation.h"
#include "ops/solve.h"

/* The lower triangle with half the diagonal: T for which T + T^H is the Hermitian matrix x. */
static lw_array *lower_half(lw_scope *s, lw_array *x, lw_dim n) {
    lw_array *ones = uniform(s, 1, dtype_real_part(x->dtype), 2, (lw_dim[]){n, n});
    lw_array *twice = lw_add(s, lw_tril(s, ones, 0), lw_tril(s, ones, -1));
    return lw_multiply(s, x, lw_multiply(s, twice, lw_float(s, 0.5)));
}

/* dA = dL L^H + L dL^H, so L^-1 dL is the lower half of L^-1 dA L^-H. */
static void cholesky_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                         lw_array **result_tangents) {
    lw_array *l, *sound = decomposition_factors(s, c, c->primitive, &l);
    l = or_identity(s, sound, l);
    int64_t triangle = ((const decomposition_attributes *)c->attributes)->triangle;
    lw_array *da = tainted(s, sound, 2, hermitian_read(s, tangents[0], triangle));
    lw_array *halfway = adjoint(s, solve_triangle(s, l, lower_form, da).x);
    lw_array *w = lower_half(s, solve_triangle(s, l, lower_form, halfway).x, core_shape(c, 0)[0]);
    result_tangents[1] = tainted(s, sound, 2, full_matmul(s, l, w));
}

const primitive cholesky_primitive = {
    DECOMPOSITION("cholesky", LANE_CHOLESKY, 1, square_result_shape, cholesky_jvp)};

lw_array *lw_cholesky(lw_scope *s, lw_array *a, bool upper, const lw_linalg_options *options) {
    lw_array *l;
    decompose(s, &cholesky_primitive, a, false, options, &l);
    return upper ? adjoint(s, l) : l;
}
