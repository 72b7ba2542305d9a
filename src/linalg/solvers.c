/* The public solvers of square systems. */
#include "linalg/system.h"
#include "ops/elimination.h"
#include "ops/gather.h"
#include "ops/perturbation.h"
#include "ops/solve.h"
#include "ops/status.h"

static linear_system square_system(lw_scope *s, const char *operation, lw_array *a,
                                   lw_transposition transposition, lw_array *b) {
    if ((unsigned)transposition > LW_ADJOINT)
        scope_fail(s, LW_ERROR_VALUE, "%s: %d is not an lw_transposition", operation,
                   (int)transposition);
    square_check(s, operation, a);
    linear_system system = system_of(s, operation, a, b);
    if (transposition == LW_TRANSPOSED) system.a = lw_matrix_transpose(s, system.a);
    if (transposition == LW_ADJOINT) system.a = adjoint(s, system.a);
    return system;
}

static lw_array *deliver(lw_scope *s, const char *operation, linear_system system, solution found,
                         const lw_linalg_options *options) {
    deliver_status(s, operation, options, found.status);
    return scope_ok(s) ? system_result(s, system, found.x) : poison;
}

lw_array *lw_solve(lw_scope *s, lw_array *a, lw_array *b, const lw_linalg_options *options) {
    linear_system system = square_system(s, "solve", a, LW_UNTRANSPOSED, b);
    return deliver(s, "solve", system, solve_system(s, system.a, system.b), options);
}

lw_array *lw_solve_triangular(lw_scope *s, lw_array *a, lw_triangle triangle, bool unit_diagonal,
                              lw_transposition transposition, lw_array *b,
                              const lw_linalg_options *options) {
    if (triangle != LW_LOWER_TRIANGLE && triangle != LW_UPPER_TRIANGLE)
        scope_fail(s, LW_ERROR_VALUE,
                   "solve_triangular: the triangle must be the lower or the upper one");
    linear_system system = square_system(s, "solve_triangular", a, transposition, b);
    triangular_form form = {triangle, unit_diagonal};
    if (transposition != LW_UNTRANSPOSED) form = transposed_form(form);
    return deliver(s, "solve_triangular", system, solve_triangle(s, system.a, form, system.b),
                   options);
}

lw_array *lw_cho_solve(lw_scope *s, lw_array *factor, bool upper, lw_array *b,
                       const lw_linalg_options *options) {
    linear_system system =
        square_system(s, "cho_solve", factor, upper ? LW_ADJOINT : LW_UNTRANSPOSED, b);
    lw_array *halfway = solve_triangle(s, system.a, lower_form, system.b).x;
    return deliver(s, "cho_solve", system,
                   solve_triangle(s, adjoint(s, system.a), upper_form, halfway), options);
}

/* As int32. They are checked as indices, and then as unsigned ones, which cannot count from the
 * end. */
static lw_array *checked_pivots(lw_scope *s, lw_lu_factors factors) {
    lw_array *pivots = factors.pivots;
    if (!array_check(s, "lu_solve", pivots)) return poison;
    lw_dim n = factors.lu->shape[factors.lu->rank - 1];
    bool fits = pivots->rank == factors.lu->rank - 1 &&
                require_equal(s, "lu_solve", pivots->rank, pivots->shape, factors.lu->shape);
    if (!fits)
        scope_fail(s, LW_ERROR_VALUE,
                   "lu_solve: factors of shape %s need a pivot for each row, not the shape %s",
                   array_shape_phrase(factors.lu).chars, array_shape_phrase(pivots).chars);
    pivots = checked_indices(s, "lu_solve", pivots, factors.lu->rank - 2, n, 1);
    checked_indices(s, "lu_solve: a negative pivot, read as unsigned",
                    lw_astype(s, pivots, LW_UINT64), factors.lu->rank - 2, n, 1);
    return lw_astype(s, pivots, LW_INT32);
}

/* A = P^T L U, and A^T = U^T L^T P. */
lw_array *lw_lu_solve(lw_scope *s, lw_lu_factors factors, lw_transposition transposition,
                      lw_array *b, const lw_linalg_options *options) {
    linear_system system = square_system(s, "lu_solve", factors.lu, transposition, b);
    lw_array *pivots = checked_pivots(s, factors);
    bool transposed = transposition != LW_UNTRANSPOSED;
    b = transposed ? system.b : exchange_rows(s, system.b, pivots, false);
    solution found = solve_triangles(s, system.a, !transposed, b);
    if (transposed) found.x = exchange_rows(s, found.x, pivots, true);
    return deliver(s, "lu_solve", system, found, options);
}
