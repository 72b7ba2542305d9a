/* LU factorisation with partial pivoting. */
#ifndef LANEWISE_KERNELS_LINALG_LU_H
#define LANEWISE_KERNELS_LINALG_LU_H

#include "kernels/linalg/elimination.h"
#include "kernels/linalg/transfer.h"

/* P a = L U, where `a` is replaced by U and, below the diagonal, by L. There is a step for each
 * entry of the diagonal, and step k exchanged rows k and pivots[k]. Returns where a pivot is zero;
 * the factors hold there too. */
static inline lane_mask factor_lu(matrix a, vector pivots, stop_signal *stop) {
    lane_mask singular = mask_none();
    for (int k = 0; k < pivots.length && !should_stop(stop); k++) {
        set_real(pivots, k, find_pivot(column(a, k), k));
        exchange_rows(a, k, get_real(pivots, k));
        lane_mask is_zero = lane_is_zero(element_size(entry(a, k, k)));
        singular = mask_or(singular, is_zero);
        element pivot = element_select(is_zero, element_one(), entry(a, k, k));

        vector multipliers = tail(column(a, k), k + 1);
        for (int i = 0; i < multipliers.length; i++)
            set(multipliers, i, element_quotient(get(multipliers, i), pivot));
        for (int j = k + 1; j < a.columns; j++)
            subtract_multiple(tail(column(a, j), k + 1), entry(a, k, j), multipliers);
    }
    return singular;
}

/* b <- P b */
static inline void apply_pivots(vector pivots, matrix b, stop_signal *stop) {
    for (int k = 0; k < pivots.length && !should_stop(stop); k++)
        exchange_rows(b, k, get_real(pivots, k));
}

/* b <- U^-1 L^-1 b */
static inline void substitute_factors(matrix lu, matrix b, stop_signal *stop) {
    substitute_lower(lu, true, b, stop);
    substitute_upper(lu, false, b, stop);
}

/* A zero pivot is no failure here. A matrix that did fail has no exchanges. */
static inline void finish_lu(argument_list *io, matrix a, vector pivots, stop_signal *stop) {
    argument status = next_argument(io);
    element_argument factors = next_element_argument(io);
    argument exchanges = next_argument(io);
    if (should_stop(stop)) return;
    lane_mask finite = is_all_finite(a);
    lane seal = report(status, finite, mask_all(), STATUS_OK, lane_of_int(STATUS_OK));
    for (int k = 0; k < pivots.length; k++)
        write_real(exchanges, k, lane_select(finite, get_real(pivots, k), lane_of_int(k)));
    store_solution(factors, a, seal, stop);
}

static inline size_t lu_scratch_size(lane_problem problem) {
    return matrix_size(problem.m, problem.n) * ELEMENT_PARTS + (size_t)problem.n;
}

/* a[m][n] -> status, lu[m][n], real pivots[min(m, n)] */
static inline void lu(lane_problem problem, argument_list *io, workspace *work) {
    matrix a = take_matrix(work, problem.m, problem.n, ELEMENT_PARTS);
    vector pivots = take_vector(work, problem.m < problem.n ? problem.m : problem.n, 1);
    load_matrix(a, next_element_argument(io), &work->stop);
    factor_lu(a, pivots, &work->stop);
    finish_lu(io, a, pivots, &work->stop);
}

#endif
