/* The steps of Gaussian elimination and of substitution. Each problem has its own pivots, so rows
 * are found by compare and exchanged by select.
 *
 * Nothing is scaled, since that could flush a small pivot to zero. For the same reason these divide
 * by each pivot: the reciprocal of a tiny one would overflow. */
#ifndef LANEWISE_KERNELS_LINALG_ELIMINATION_H
#define LANEWISE_KERNELS_LINALG_ELIMINATION_H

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

/* Exchanges row k with row `other`, if that is not above row `top`. */
static inline void exchange_with_row(matrix a, int k, lane other, int top) {
    for (int i = top; i < a.rows; i++) {
        lane_mask chosen = lane_equal(other, lane_of_int(i));
        if (mask_any(chosen)) exchange_elements_where(chosen, row(a, k), row(a, i));
    }
}

/* Exchanges row k with row `other`, which is not above it. */
static inline void exchange_rows(matrix a, int k, lane other) {
    exchange_with_row(a, k, other, k + 1);
}

/* y <- y - factor x */
static inline void subtract_multiple(vector y, element factor, vector x) {
    for (int i = 0; i < y.length; i++) set(y, i, element_fnma(factor, get(x, i), get(y, i)));
}

/* b <- L^-1 b and b <- U^-1 b, for that triangle of `a`, whose diagonal may be taken to be ones.
 * The columns do not mix, and take each step together so that their divisions overlap. */
static inline void substitute_lower(matrix a, bool unit_diagonal, matrix b, stop_signal *stop) {
    for (int k = 0; k < a.rows && !should_stop(stop); k++) {
        for (int j = 0; j < b.columns; j++) {
            if (!unit_diagonal)
                set_entry(b, k, j, element_quotient(entry(b, k, j), entry(a, k, k)));
            subtract_multiple(tail(column(b, j), k + 1), entry(b, k, j), tail(column(a, k), k + 1));
        }
    }
}

static inline void substitute_upper(matrix a, bool unit_diagonal, matrix b, stop_signal *stop) {
    for (int k = a.rows - 1; k >= 0 && !should_stop(stop); k--) {
        for (int j = 0; j < b.columns; j++) {
            if (!unit_diagonal)
                set_entry(b, k, j, element_quotient(entry(b, k, j), entry(a, k, k)));
            subtract_multiple(head(column(b, j), k), entry(b, k, j), column(a, k));
        }
    }
}

static inline lane_mask has_finite_entries(vector x) {
    lane_mask finite = mask_all();
    for (int i = 0; i < x.length; i++) finite = mask_and(finite, element_is_finite(get(x, i)));
    return finite;
}

/* An entry that is not finite stays so through elimination, and so this finds bad input and
 * overflow alike when it is asked about the factors. */
static inline lane_mask is_all_finite(matrix a) {
    lane_mask finite = mask_all();
    for (int j = 0; j < a.columns; j++) finite = mask_and(finite, has_finite_entries(column(a, j)));
    return finite;
}

/* A result with the seal of `report` added, where it may be a NaN of any bits itself. */
static inline element sealed_element(element x, lane seal) {
    return element_unify_nan(element_add(x, element_of_complex(complex_of(seal, seal))));
}

static inline void store_solution(element_argument to, matrix from, lane seal, stop_signal *stop) {
    for (int i = 0; i < from.rows && !should_stop_at(i, stop); i++)
        for (int j = 0; j < from.columns; j++)
            write_element(to, i * from.columns + j, sealed_element(entry(from, i, j), seal));
}

#endif
