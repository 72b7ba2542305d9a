/* The pseudoinverse, least squares and the rank, from the SVD. */
#include <math.h>

#include "control/control.h"
#include "lanewise/derivatives.h"
#include "linalg/range.h"
#include "linalg/system.h"
#include "ops/containment.h"
#include "ops/perturbation.h"
#include "ops/status.h"

/* The power of two that keeps sums of such entries finite, and their rounding errors normal. The
 * quotient of any two of these factors is in range. */
static lw_array *safe_factor(lw_scope *s, lw_array *largest) {
    bool is_single = largest->dtype == LW_FLOAT32;
    largest = lw_where(s, lw_equal(s, largest, lw_int(s, 0)), lw_int(s, 1), largest);
    return range_factor(s, largest, is_single ? 0x1p100 : 0x1p960, is_single ? 0x1p48 : 0x1p106);
}

static lw_array *matrix_factor(lw_scope *s, lw_array *a) {
    return safe_factor(s, largest_modulus(s, lw_stop_gradient(s, a)));
}

/* Which of the singular values of `a` do not count as zero. */
static lw_array *significant(lw_scope *s, const char *operation, const lw_array *a,
                             lw_array *values, lw_array *rtol) {
    if (!scope_ok(s)) return poison;
    lw_array *epsilon = lw_float(s, spacing_at_one(values));
    if (!rtol) {
        lw_dim side = dim_max(s, a->shape[a->rank - 2], a->shape[a->rank - 1]);
        rtol = lw_multiply(s, size_value(s, side, values->dtype), epsilon);
    }
    int rank = values->rank - 1;
    lw_dim batch[LW_MAX_RANK];
    shape_copy(batch, rank, values->shape);
    if (dtype_is(rtol->dtype, KIND_COMPLEX))
        scope_fail(s, LW_ERROR_TYPE, "%s: the tolerance must be real", operation);
    if (!broadcast_into(s, operation, &rank, batch, rtol->rank, rtol->shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: a tolerance of shape %s does not broadcast with the batch of shape %s",
                   operation, array_shape_phrase(rtol).chars, array_shape_phrase(a).chars);
    int last = values->rank - 1;
    lw_array *first = slice_axis(s, values, last, 0, dim_min(s, 1, values->shape[last]), 1);
    lw_array *largest = lw_sum(s, first, 1, &last, false);
    rtol = lw_astype(s, rtol, values->dtype);
    rtol = lw_where(s, lw_less(s, rtol, lw_int(s, 0)), epsilon, rtol);
    lw_array *bound = lw_multiply(s, largest, rtol);
    return lw_greater(s, values, insert_axes(s, bound, bound->rank, 1));
}

static lw_array *count_of(lw_scope *s, lw_array *marks) {
    return lw_count_nonzero(s, marks, 1, (int[]){-1}, false);
}

/* pinv(a) = V D^-1 U^H, or its product with b. D has infinity for each value that is dropped. The
 * rule of the SVD would get its derivative wrong at equal singular values, so it has its own, to
 * which the factors are constants. */
enum { MATRIX, LEFT_VECTORS, DIVISORS, RIGHT_VECTORS, RIGHT_HAND_SIDE };

/* Applying the factors in turn leaves a smaller residual than forming the pseudoinverse would. */
static array_list apply_factors(lw_scope *s, array_list inputs, void *unused) {
    (void)unused;
    if (!scope_ok(s)) return empty_list;
    lw_array **in = inputs.items, *x = adjoint(s, in[LEFT_VECTORS]);
    if (inputs.count > RIGHT_HAND_SIDE) x = full_matmul(s, x, in[RIGHT_HAND_SIDE]);
    x = lw_divide(s, x, as_column(s, in[DIVISORS]));
    return list_copy(s, LIST_OF(full_matmul(s, adjoint(s, in[RIGHT_VECTORS]), x)));
}

static lw_array *pseudo_solve(lw_scope *s, array_list inputs);

/* (I - p q) y */
static lw_array *project_out(lw_scope *s, lw_array *p, lw_array *q, lw_array *y) {
    return lw_subtract(s, y, full_matmul(s, p, full_matmul(s, q, y)));
}

/* For X = pinv(A) at constant rank, dX = -X dA X + X X^H dA^H (I - A X) + (I - X A) dA^H X^H X.
 * This is dX b, given x = X b and the residual r = b - A x. */
static lw_array *solution_tangent(lw_scope *s, lw_array *a, lw_array *pinv, lw_array *da,
                                  lw_array *x, lw_array *r) {
    lw_array *da_h = adjoint(s, da), *pinv_h = adjoint(s, pinv);
    lw_array *pull = full_matmul(s, pinv_h, full_matmul(s, da_h, r));
    lw_array *in_range = full_matmul(s, pinv, lw_subtract(s, pull, full_matmul(s, da, x)));
    return lw_add(s, in_range,
                  project_out(s, pinv, a, full_matmul(s, da_h, full_matmul(s, pinv_h, x))));
}

/* That is dX itself for b = I, which is the smaller identity if A is wide. */
static lw_array *pinv_tangent(lw_scope *s, lw_array *a, lw_array *pinv, lw_array *da) {
    if (!scope_ok(s)) return poison;
    lw_dim m = a->shape[a->rank - 2], n = a->shape[a->rank - 1];
    if (dim_compare(s, m, DIM_AT_MOST, n) == NO)
        return adjoint(s, pinv_tangent(s, adjoint(s, a), adjoint(s, pinv), adjoint(s, da)));
    lw_array *r = lw_subtract(s, lw_eye(s, a->dtype, m, m, 0), full_matmul(s, a, pinv));
    return solution_tangent(s, a, pinv, da, pinv, r);
}

static array_list pseudo_solve_rule(lw_scope *s, array_list inputs, void *unused) {
    (void)unused;
    array_list primals = list_head(inputs, inputs.count / 2);
    array_list tangents = list_tail(inputs, primals.count);
    lw_array *pinv = pseudo_solve(s, list_head(primals, RIGHT_HAND_SIDE));
    if (!scope_ok(s)) return empty_list;
    lw_array *sound = lw_all(s, lw_isfinite(s, pinv), 2, (int[]){-2, -1}, false);
    lw_array *a = cleared(s, sound, 2, primals.items[MATRIX]),
             *inverse = cleared(s, sound, 2, pinv);
    lw_array *da = tainted(s, sound, 2, tangents.items[MATRIX]);
    if (primals.count == RIGHT_HAND_SIDE)
        return list_copy(s, LIST_OF(pinv, tainted(s, sound, 2, pinv_tangent(s, a, inverse, da))));

    lw_array *found = pseudo_solve(s, primals);
    lw_array *columns = lw_all(s, lw_isfinite(s, found), 1, (int[]){-2}, true);
    lw_array *x = cleared(s, columns, 0, found);
    lw_array *r = lw_subtract(s, cleared(s, columns, 0, primals.items[RIGHT_HAND_SIDE]),
                              full_matmul(s, a, x));
    lw_array *by_b =
        full_matmul(s, inverse, tainted(s, columns, 0, tangents.items[RIGHT_HAND_SIDE]));
    lw_array *dx = lw_add(s, by_b, solution_tangent(s, a, inverse, da, x, r));
    return list_copy(s, LIST_OF(found, tainted(s, columns, 0, dx)));
}

static lw_array *pseudo_solve(lw_scope *s, array_list inputs) {
    lw_function *rule = function_derive(s, pseudo_solve_rule, -1, -1, (function_parts){{0}}, 0);
    return first_of(call_custom_jvp(s, (routine){apply_factors, NULL}, rule, inputs));
}

/* `b` may be NULL, for the pseudoinverse itself. */
static lw_array *solve_by_svd(lw_scope *s, lw_array *a, lw_svd_result f, lw_array *kept,
                              lw_array *b) {
    lw_array *divisors = lw_where(s, kept, lw_stop_gradient(s, f.s), lw_float(s, INFINITY));
    lw_array *inputs[] = {a, lw_stop_gradient(s, f.u), divisors, lw_stop_gradient(s, f.vh), b};
    return pseudo_solve(s, list_view(RIGHT_HAND_SIDE + (b != NULL), inputs));
}

lw_array *lw_pinv(lw_scope *s, lw_array *a, lw_array *rtol, const lw_linalg_options *options) {
    matrix_check(s, "pinv", a);
    a = in_working_dtype(s, "pinv", a);
    lw_array *factor = matrix_factor(s, a), *status = poison;
    a = lw_multiply(s, a, factor);
    lw_linalg_options inner = divert_status(s, "pinv", options, &status);
    lw_svd_result f = lw_svd(s, lw_stop_gradient(s, a), false, &inner);
    deliver_status(s, "pinv", options, status);
    return lw_multiply(s, solve_by_svd(s, a, f, significant(s, "pinv", a, f.s, rtol), NULL),
                       factor);
}

/* |b - a x|^2 for each column. What is not finite stays out of the products, as in a rule. */
static lw_array *squared_residuals(lw_scope *s, linear_system system, lw_array *solved,
                                   lw_array *x) {
    lw_array *sound = lw_all(s, lw_isfinite(s, x), 1, (int[]){-2}, true);
    lw_array *fit = full_matmul(s, cleared(s, solved, 2, system.a), cleared(s, sound, 0, x));
    lw_array *r = lw_subtract(s, cleared(s, sound, 0, system.b), fit);
    lw_array *sums = lw_real(s, column_products(s, r, r));
    return lw_where(s, lw_squeeze(s, sound, 1, (int[]){-2}), sums, lw_float(s, NAN));
}

lw_lstsq_result lw_lstsq(lw_scope *s, lw_array *a, lw_array *b, lw_array *rtol,
                         const lw_linalg_options *options) {
    linear_system system = system_of(s, "lstsq", a, b);
    lw_array *a_factor = matrix_factor(s, system.a);
    lw_array *b_factors =
        safe_factor(s, column_maxima(s, lw_abs(s, lw_stop_gradient(s, system.b))));
    system.a = lw_multiply(s, system.a, a_factor);
    system.b = lw_multiply(s, system.b, b_factors);
    lw_array *status = poison;
    lw_linalg_options inner = divert_status(s, "lstsq", options, &status);
    lw_svd_result f = lw_svd(s, system.a, false, &inner);
    deliver_status(s, "lstsq", options, status);
    lw_array *kept = significant(s, "lstsq", system.a, f.s, rtol);
    lw_array *x = solve_by_svd(s, system.a, f, kept, system.b);
    lw_array *residuals = squared_residuals(s, system, status_is_ok(s, status), x);
    const int rows[] = {-2};
    lw_lstsq_result found = {
        system_result(s, system, lw_multiply(s, x, lw_divide(s, a_factor, b_factors))),
        lw_divide(s, residuals, lw_square(s, lw_squeeze(s, b_factors, 1, rows))), count_of(s, kept),
        lw_divide(s, f.s, lw_squeeze(s, a_factor, 1, rows))};
    return scope_ok(s) ? found : (lw_lstsq_result){poison, poison, poison, poison};
}

lw_array *lw_matrix_rank(lw_scope *s, lw_array *a, lw_array *rtol,
                         const lw_linalg_options *options) {
    matrix_check(s, "matrix_rank", a);
    a = in_working_dtype(s, "matrix_rank", a);
    lw_array *status = poison;
    lw_linalg_options inner = divert_status(s, "matrix_rank", options, &status);
    lw_array *values = lw_svdvals(s, lw_multiply(s, a, matrix_factor(s, a)), &inner);
    deliver_status(s, "matrix_rank", options, status);
    return count_of(s, significant(s, "matrix_rank", a, values, rtol));
}
