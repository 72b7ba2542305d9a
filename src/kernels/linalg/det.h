/* Determinants, their logarithms and their gradients, from the LU factorisation. */
#ifndef LANEWISE_KERNELS_LINALG_DET_H
#define LANEWISE_KERNELS_LINALG_DET_H

#include "kernels/linalg/long_product.h"
#include "kernels/linalg/lu.h"
#include "kernels/linalg/system_variants.h"

/* det P */
static inline long_product sign_of_exchanges(vector pivots) {
    lane sign = lane_one();
    for (int k = 0; k < pivots.length; k++)
        sign = lane_select(lane_equal(get_real(pivots, k), lane_of_int(k)), sign, lane_neg(sign));
    long_product result = {element_of(sign), lane_zero()};
    return result;
}

/* Sets y to row i of adj(U), times `factor` and divided by the first i pivots, and returns what it
 * must still be multiplied by. A new last column (u, d) takes a row y of the adjugate to
 * (d y, -y u). Nothing is divided by a pivot, so this holds at any rank. */
static inline long_product adjugate_row(vector y, matrix u, int i, long_product factor,
                                        stop_signal *stop) {
    clear(head(y, i));
    set(y, i, element_one());
    for (int k = i + 1; k < y.length && !should_stop_at(k, stop); k++) {
        element last = element_zero();
        lane size = lane_zero();
        for (int j = i; j < k; j++) {
            last = element_fnma(get(y, j), entry(u, j, k), last);
            set(y, j, element_mul(get(y, j), entry(u, k, k)));
            size = lane_max(size, element_size(get(y, j)));
        }
        set(y, k, last);
        size = lane_binade(lane_max(size, element_size(last)));
        lane unit = lane_clamp(size, REAL_TINY, 1 / REAL_TINY);
        scale(tail(head(y, k + 1), i), lane_reciprocal(unit));
        factor = long_product_times(factor, element_of(unit));
    }
    return factor;
}

/* c <- adj(a)^T, where adj(a) = det(P) adj(U) L^-1 P. */
static inline void find_cofactors(matrix c, matrix lu, vector pivots, stop_signal *stop) {
    long_product leading = sign_of_exchanges(pivots);
    for (int i = 0; i < c.columns && !should_stop(stop); i++) {
        long_product factor = adjugate_row(column(c, i), lu, i, leading, stop);
        substitute_upper(transposed(lu), true, block(c, 0, i, c.rows, 1), stop);
        multiply_by_product(column(c, i), factor);
        leading = long_product_times(leading, entry(lu, i, i));
    }
    for (int k = c.rows - 1; k >= 0 && !should_stop(stop); k--)
        exchange_rows(c, k, get_real(pivots, k));
}

static inline size_t det_scratch_size(lane_problem problem) {
    size_t square = matrix_size(problem.n, problem.n);
    size_t result = problem.variant == DET_COFACTORS ? square : 1;
    return (square + result) * ELEMENT_PARTS + (size_t)problem.n;
}

/* Everything after the factorisation. It takes the rest of the scratch. */
static inline void finish_det(lane_problem problem, argument_list *io, workspace *work, matrix lu,
                              vector pivots) {
    stop_signal *stop = &work->stop;
    if (should_stop(stop)) return;
    lane seal =
        report(next_argument(io), is_all_finite(lu), mask_all(), STATUS_OK, lane_of_int(STATUS_OK));
    element_argument output = next_element_argument(io);
    int side = problem.variant == DET_COFACTORS ? problem.n : 1;
    matrix result = take_matrix(work, side, side, ELEMENT_PARTS);

    long_product product = sign_of_exchanges(pivots);
    for (int k = 0; k < lu.rows; k++) product = long_product_times(product, entry(lu, k, k));
    if (problem.variant == DET_COFACTORS) {
        find_cofactors(result, lu, pivots, stop);
    } else if (problem.variant == DET_LOGARITHM) {
        lane modulus = lane_max(lane_sqrt(element_square(product.mantissa)), lane_of(REAL_TINY));
        set_entry(result, 0, 0, element_div(product.mantissa, modulus));
        write_real(next_argument(io), 0,
                   lane_unify_nan(lane_add(long_product_logarithm(product), seal)));
    } else {
        set_entry(result, 0, 0, element_one());
        multiply_by_product(column(result, 0), product);
    }
    store_solution(output, result, seal, stop);
}

/* DET_VALUE: a[n][n] -> status, det
 * DET_LOGARITHM: a[n][n] -> status, sign, real log |det|
 * DET_COFACTORS: a[n][n] -> status, the derivatives of det by each entry [n][n] */
static inline void det(lane_problem problem, argument_list *io, workspace *work) {
    matrix lu = take_matrix(work, problem.n, problem.n, ELEMENT_PARTS);
    vector pivots = take_vector(work, problem.n, 1);
    load_matrix(lu, next_element_argument(io), &work->stop);
    factor_lu(lu, pivots, &work->stop);
    finish_det(problem, io, work, lu, pivots);
}

#endif
