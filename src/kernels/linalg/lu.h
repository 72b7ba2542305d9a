/* LU factorisation with partial pivoting, and substitution. Each problem has its own pivots, so
 * rows are found by compare and exchanged by select. */
#ifndef LANEWISE_KERNELS_LINALG_LU_H
#define LANEWISE_KERNELS_LINALG_LU_H

#include "kernels/linalg/sort.h"

/* The index of the first of the largest entries from x[start] on. */
static inline lane find_pivot(vector x, int start) {
    lane largest = element_size(get(x, start)), place = lane_of_int(start);
    for (int i = start + 1; i < x.length; i++) {
        lane size = element_size(get(x, i));
        lane_mask larger = lane_less(largest, size);
        largest = lane_select(larger, size, largest);
        place = lane_select(larger, lane_of_int(i), place);
    }
    return place;
}

/* Exchanges row k with row `other`, which is not above it. */
static inline void exchange_rows(matrix a, int k, lane other) {
    for (int i = k + 1; i < a.rows; i++) {
        lane_mask chosen = lane_equal(other, lane_of_int(i));
        if (mask_any(chosen)) exchange_elements_where(chosen, row(a, k), row(a, i));
    }
}

/* y <- y - factor x */
static inline void subtract_multiple(vector y, element factor, vector x) {
    for (int i = 0; i < y.length; i++) set(y, i, element_fnma(factor, get(x, i), get(y, i)));
}

/* P a = L U for a square matrix, which is replaced by U and, below the diagonal, by L. Step k
 * exchanged rows k and pivots[k]. Returns where a pivot is zero; the factors hold there too.
 *
 * It divides by each pivot, since the reciprocal of a tiny one would overflow. */
static inline lane_mask factor_lu(matrix a, vector pivots, stop_signal *stop) {
    lane_mask singular = mask_none();
    for (int k = 0; k < a.rows && !should_stop(stop); k++) {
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

/* b <- U^-1 L^-1 P b. The columns do not mix, and take each step together so that their divisions
 * overlap. */
static inline void substitute_lu(matrix lu, vector pivots, matrix b, stop_signal *stop) {
    int n = lu.rows;
    for (int k = 0; k < n && !should_stop(stop); k++) exchange_rows(b, k, get_real(pivots, k));
    for (int k = 0; k < n && !should_stop(stop); k++)
        for (int j = 0; j < b.columns; j++)
            subtract_multiple(tail(column(b, j), k + 1), entry(b, k, j),
                              tail(column(lu, k), k + 1));
    for (int k = n - 1; k >= 0 && !should_stop(stop); k--) {
        for (int j = 0; j < b.columns; j++) {
            set_entry(b, k, j, element_quotient(entry(b, k, j), entry(lu, k, k)));
            subtract_multiple(head(column(b, j), k), entry(b, k, j), column(lu, k));
        }
    }
}

static inline size_t lu_scratch_size(lane_problem problem) {
    return (size_t)problem.n;
} /* PLACEHOLDER */
static inline void lu(lane_problem problem, argument_list *io, workspace *work) {
    (void)problem, (void)io, (void)work;
}

#endif
