#include "linalg/divided_differences.h"

#include <math.h>

#include "ops/containment.h"
#include "ops/perturbation.h"
#include "transforms/jvp.h"

/* The derivative of the routine that is its context. */
static array_list slope_of(lw_scope *s, array_list inputs, void *f) {
    const lw_array *x = inputs.items[0];
    lw_array *ones = uniform(s, 1, x->dtype, x->rank, x->shape);
    dual_list y =
        jvp_call(s, "hermitian_function", *(routine *)f, (dual_list){inputs, LIST_OF(ones)});
    return instantiate(s, y.tangents, y.primals);
}

static lw_array *at(lw_scope *s, routine f, lw_array *x) {
    return first_of(routine_run(s, f, LIST_OF(x)));
}

/* The point that lies this share of the way from point i to point j. */
static lw_array *between(lw_scope *s, differences d, double share) {
    return lw_add(s, as_column(s, d.points), lw_multiply(s, d.gaps, lw_float(s, share)));
}

static lw_array *over_gaps(lw_scope *s, differences d, lw_array *x) {
    return lw_divide(s, x, lw_where(s, d.tied, lw_int(s, 1), d.gaps));
}

/* rise / gap, which cancels as the gap closes; or the derivative that it tends to, where that
 * accounts for the rise to within its noise. No scale of f has to be known for this choice. */
static lw_array *quotient_or_limit(lw_scope *s, differences d, lw_array *rise, lw_array *noise,
                                   lw_array *limit) {
    lw_array *misfit = lw_abs(s, lw_subtract(s, lw_multiply(s, limit, d.gaps), rise));
    return lw_where(s, lw_logical_or(s, d.tied, lw_less(s, misfit, noise)), limit,
                    over_gaps(s, d, rise));
}

/* The noise has a part from rounding f, and a part from rounding its argument. */
differences first_differences(lw_scope *s, routine f, lw_array *points) {
    differences d = {f, points, lw_subtract(s, as_row(s, points), as_column(s, points))};
    lw_array *blur = tie_width(s, points, lw_float(s, 0.5));
    d.tied = lw_less_equal(s, lw_abs(s, d.gaps), blur);
    lw_array *at_j = at(s, f, as_row(s, points)), *at_i = lw_matrix_transpose(s, at_j);
    lw_array *slope = at(s, (routine){slope_of, &f}, between(s, d, 0.5));
    lw_array *sizes = lw_add(s, lw_abs(s, at_i), lw_abs(s, at_j));
    d.noise = lw_add(s, lw_multiply(s, sizes, lw_float(s, 4 * spacing_at_one(points))),
                     lw_multiply(s, blur, lw_abs(s, slope)));
    d.first = quotient_or_limit(s, d, lw_subtract(s, at_j, at_i), d.noise, slope);
    return d;
}

/* f[i, i, j] */
static lw_array *confluent_differences(lw_scope *s, differences d) {
    routine slope = {slope_of, &d.f};
    lw_array *rise = lw_subtract(s, d.first, at(s, slope, as_column(s, d.points)));
    lw_array *noise = lw_abs(s, over_gaps(s, d, lw_add(s, d.noise, d.noise)));
    lw_array *bend = at(s, (routine){slope_of, &slope}, between(s, d, 1.0 / 3));
    return quotient_or_limit(s, d, rise, noise, lw_multiply(s, bend, lw_float(s, 0.5)));
}

/* Whether dividing by the gap twice would lose more than half the digits of f[i, k, j]. */
static lw_array *are_close(lw_scope *s, differences d, lw_array *confluent) {
    lw_array *size_i = lw_sum(s, lw_abs(s, confluent), 1, (int[]){-1}, true);
    lw_array *sizes = lw_add(s, size_i, lw_matrix_transpose(s, size_i));
    lw_array *signal = lw_multiply(s, lw_multiply(s, sizes, d.gaps), d.gaps);
    signal = lw_multiply(s, signal, lw_float(s, sqrt(spacing_at_one(d.points))));
    return lw_logical_or(s, d.tied, lw_less_equal(s, signal, d.noise));
}

/* The sums over k of (left[i][k] + right[k][j]) X[i][k] Y[k][j], for (X, Y) in both orders. */
static lw_array *weighted_products(lw_scope *s, lw_array *left, lw_array *right, lw_array *x,
                                   lw_array *y) {
    lw_array *sum = NULL, *pair[] = {x, y, x};
    for (int i = 0; i < 2; i++) {
        sum = add_tangents(s, sum, full_matmul(s, lw_multiply(s, left, pair[i]), pair[i + 1]));
        sum = add_tangents(s, sum, full_matmul(s, pair[i], lw_multiply(s, right, pair[i + 1])));
    }
    return sum;
}

/* f[i, k, j] is (f[k, j] - f[i, k]) / gap, or for close points the mean of f[i, i, k] and
 * f[j, j, k]. Either way the sum over k is a product, and nothing of size n^3 is stored. */
lw_array *second_order_change(lw_scope *s, differences d, lw_array *m, lw_array *dm) {
    lw_array *confluent = confluent_differences(s, d);
    lw_array *smooth = all_finite(s, lw_add(s, d.first, confluent));
    lw_array *first = cleared(s, smooth, 2, d.first);
    lw_array *half = lw_multiply(s, cleared(s, smooth, 2, confluent), lw_float(s, 0.5));
    m = tainted(s, smooth, 2, m);
    return lw_where(s, are_close(s, d, confluent),
                    weighted_products(s, half, lw_matrix_transpose(s, half), m, dm),
                    over_gaps(s, d, weighted_products(s, lw_negative(s, first), first, m, dm)));
}
