/* The LU factorisation, of an m x n matrix with k = min(m, n) pivots. */
#include <math.h>

#include "lanewise/extras.h"
#include "ops/containment.h"
#include "ops/elimination.h"
#include "ops/solve.h"

static void lu_shape(lw_scope *s, call *c) {
    if (!decomposition_begin(s, c)) return;
    const lw_dim *matrix = core_shape(c, 0);
    declare_result(s, c, 1, c->operands[0]->dtype, 2, matrix);
    declare_result(s, c, 2, LW_INT32, 1, &(lw_dim){dim_min(s, matrix[0], matrix[1])});
}

/* L, which is m x k, and U, which is k x n. */
static lw_lu_result unpack(lw_scope *s, lw_array *lu) {
    if (!scope_ok(s)) return (lw_lu_result){poison, poison, poison};
    lw_dim m = lu->shape[lu->rank - 2], k = dim_min(s, m, lu->shape[lu->rank - 1]);
    lw_array *l = lw_tril(s, first_columns(s, lu, k), -1);
    return (lw_lu_result){.l = lw_add(s, l, lw_eye(s, lu->dtype, m, k, 0)),
                          .u = lw_triu(s, first_rows(s, lu, k), 0)};
}

/* `x` with zeros below it and to its right, up to the shape of `like`. */
static lw_array *extended(lw_scope *s, lw_array *x, const lw_array *like) {
    if (!scope_ok(s)) return poison;
    lw_dim before[LW_MAX_RANK] = {0}, after[LW_MAX_RANK] = {0};
    for (int i = 1; i <= 2; i++)
        after[x->rank - i] = dim_subtract(s, like->shape[like->rank - i], x->shape[x->rank - i]);
    return lw_pad(s, x, x->rank, before, after, LW_PAD_CONSTANT, NULL);
}

/* P dA = dL U + L dU. In the leading square, X = L^-1 P dA U^-1 is therefore L^-1 dL below its
 * diagonal and dU U^-1 elsewhere. A zero pivot leaves no derivative. */
static void lu_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                   lw_array **result_tangents) {
    lw_dim k = dim_min(s, core_shape(c, 0)[0], core_shape(c, 0)[1]);
    lw_array *sound = has_regular_diagonal(s, c->results[1]);
    lw_array *lu = or_identity(s, sound, c->results[1]);
    lw_array *square = first_columns(s, first_rows(s, lu, k), k);
    lw_array *da = exchange_rows(s, tainted(s, sound, 2, tangents[0]), c->results[2], false);
    lw_array *rows = solve_triangle(s, square, unit_lower_form, first_rows(s, da, k)).x;
    lw_array *columns = divide_by_triangle(s, first_columns(s, da, k), square, upper_form);
    lw_array *x = divide_by_triangle(s, first_columns(s, rows, k), square, upper_form);

    lw_lu_result f = unpack(s, lu);
    lw_array *dl = lw_subtract(s, columns, full_matmul(s, f.l, lw_triu(s, x, 0)));
    lw_array *du = lw_subtract(s, rows, full_matmul(s, lw_tril(s, x, -1), f.u));
    lw_array *both =
        lw_add(s, extended(s, lw_tril(s, dl, -1), lu), extended(s, lw_triu(s, du, 0), lu));
    result_tangents[1] = tainted(s, sound, 2, both);
}

const primitive lu_primitive = {ELIMINATION("lu", LANE_LU, 0, 2, lu_shape, lu_jvp)};

lw_lu_factors lw_lu_factor(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_array *factors[2];
    decompose(s, &lu_primitive, a, false, options, factors);
    return (lw_lu_factors){factors[0], factors[1]};
}

lw_lu_factors factor_quietly(lw_scope *s, lw_array *a) {
    lw_array *status;
    return lw_lu_factor(s, a, STATUS_INTO(&status));
}

/* The factors of a failed matrix are NaN throughout, their constant entries too. */
lw_lu_result lw_lu(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    lw_lu_factors factors = lw_lu_factor(s, a, options);
    lw_lu_result found = unpack(s, factors.lu);
    if (!scope_ok(s)) return (lw_lu_result){poison, poison, poison};
    lw_dim m = a->shape[a->rank - 2];
    lw_array *identity = lw_eye(s, dtype_real_part(factors.lu->dtype), m, m, 0);
    lw_array *failed = lw_any(s, lw_isnan(s, factors.lu), 2, (int[]){-2, -1}, true);
    lw_array *nan = lw_float(s, NAN), *p = exchange_rows(s, identity, factors.pivots, true);
    lw_array *seal = lw_astype(s, lw_where(s, failed, nan, lw_int(s, 0)), identity->dtype);
    return (lw_lu_result){lw_add(s, p, seal), lw_add(s, found.l, seal), lw_add(s, found.u, seal)};
}
