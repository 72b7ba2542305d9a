/* The generalised Hermitian eigenproblem A v = w B v. With B = L L^H, it is the ordinary one for
 * L^-1 A L^-H, whose vectors are L^H v. */
#include "linalg/system.h"
#include "ops/decomposition.h"
#include "ops/perturbation.h"
#include "ops/solve.h"
#include "ops/status.h"

/* Checks a and b, and brings them to the dtype that they are decomposed in. */
static bool begin_pencil(lw_scope *s, const char *name, lw_array **a, lw_array **b) {
    if (!square_check(s, name, *a) || !square_check(s, name, *b)) return false;
    if (!require(s, name, (*a)->shape[(*a)->rank - 1], DIM_EQUAL, (*b)->shape[(*b)->rank - 1]))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: a and b must be of one size, but their shapes are %s and %s", name,
                   array_shape_phrase(*a).chars, array_shape_phrase(*b).chars);
    linear_system both = system_of(s, name, *a, *b);
    *a = both.a;
    *b = both.b;
    return scope_ok(s);
}

/* max |a - a^H| > max |a| / 100, as the kernels judge it. */
static lw_array *is_far_from_hermitian(lw_scope *s, lw_array *a, lw_array *hermitian) {
    lw_array *skew = largest_modulus(s, lw_subtract(s, a, hermitian));
    lw_array *limit = lw_divide(s, largest_modulus(s, a), lw_int(s, 200));
    return lw_squeeze(s, lw_greater(s, skew, limit), 2, (int[]){-2, -1});
}

/* The second status, unless it is OK or the first has no results. */
static lw_array *graver(lw_scope *s, lw_array *first, lw_array *second) {
    lw_array *yields =
        lw_logical_and(s, has_results(s, first), lw_not_equal(s, second, lw_int(s, LW_LINALG_OK)));
    return lw_where(s, yields, second, first);
}

static lw_eig_result solve_pencil(lw_scope *s, const char *name, lw_array *a, lw_array *b,
                                  bool with_vectors, const lw_linalg_options *options) {
    lw_eig_result e = {poison, poison};
    lw_array *status = poison, *step_status = poison;
    lw_linalg_options own = divert_status(s, name, options, &step_status);
    if (begin_pencil(s, name, &a, &b)) {
        lw_linalg_options reading = {sizeof reading, &step_status, .triangle = own.triangle};
        lw_array *l = lw_cholesky(s, b, false, &reading);
        lw_array *hermitian = hermitian_read(s, a, own.triangle);
        status = step_status;
        if (own.triangle == LW_HERMITIAN_PART) {
            lw_array *code = lw_astype(s, lw_int(s, LW_LINALG_NOT_HERMITIAN), LW_INT32);
            lw_array *is_far = is_far_from_hermitian(s, a, hermitian);
            status = graver(s, status, lw_where(s, is_far, code, lw_int(s, LW_LINALG_OK)));
        }

        lw_array *halfway = adjoint(s, solve_triangle(s, l, lower_form, hermitian).x);
        lw_array *reduced = solve_triangle(s, l, lower_form, halfway).x;
        own.triangle = LW_LOWER_TRIANGLE;
        if (with_vectors) {
            e = lw_eigh(s, reduced, &own);
            lw_array *v = solve_triangle(s, adjoint(s, l), upper_form, e.eigenvectors).x;
            e.eigenvectors = with_standard_phases(s, v);
        } else {
            e.eigenvalues = lw_eigvalsh(s, reduced, &own);
        }
        status = graver(s, status, step_status);
    }
    deliver_status(s, name, options, status);
    return scope_ok(s) ? e : (lw_eig_result){poison, poison};
}

lw_eig_result lw_eigh_generalized(lw_scope *s, lw_array *a, lw_array *b,
                                  const lw_linalg_options *options) {
    return solve_pencil(s, "eigh", a, b, true, options);
}

lw_array *lw_eigvalsh_generalized(lw_scope *s, lw_array *a, lw_array *b,
                                  const lw_linalg_options *options) {
    return solve_pencil(s, "eigvalsh", a, b, false, options).eigenvalues;
}
