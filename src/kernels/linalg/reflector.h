/* Householder reflectors H = I - tau v v^H. Since v[0] is 1, a reflector is stored as v with tau in
 * that place. */
#ifndef LANEWISE_KERNELS_LINALG_REFLECTOR_H
#define LANEWISE_KERNELS_LINALG_REFLECTOR_H

#include "kernels/lanes/element.h"

static inline lane sum_of_squares(vector x) {
    lane sum = element_square(get(x, 0));
    for (int i = 1; i < x.length; i++) sum = element_add_square(get(x, i), sum);
    return sum;
}

/* Replaces x by the reflector for which H^H x = (beta, 0, ..., 0), and returns beta, which is real.
 * Where x has that form already, H is the identity. */
static inline lane make_reflector(vector x) {
    lane tail_size = lane_zero();
    for (int i = 1; i < x.length; i++) tail_size = lane_max(tail_size, element_size(get(x, i)));
    lane_mask done = mask_and(lane_is_zero(tail_size), element_is_real(get(x, 0)));
    lane first = element_real(get(x, 0));
    if (!mask_any(mask_not(done))) {
        set(x, 0, element_zero());
        return first;
    }

    lane squares = lane_select(done, lane_one(), sum_of_squares(x));
    lane unit = lane_one();
    lane_mask faint = lane_less(squares, lane_of(REAL_SMALL));
    if (RARELY(mask_any(faint))) {
        scale(x, lane_select(faint, lane_of(REAL_LARGE), lane_one()));
        squares = lane_select(faint, sum_of_squares(x), squares);
        unit = lane_select(faint, lane_of(REAL_SMALL), unit);
    }

    /* beta takes the sign that keeps x[0] - beta from cancelling. */
    lane minus_beta = lane_times_sign(lane_sqrt(squares), first);
    element gap = element_add(get(x, 0), element_of(minus_beta));
    multiply(tail(x, 1), element_reciprocal(gap));
    set(x, 0, element_select(done, element_zero(), element_div(gap, minus_beta)));
    return lane_select(done, first, lane_mul(lane_neg(minus_beta), unit));
}

static inline bool is_identity_everywhere(vector reflector) {
    return !mask_any(lane_is_positive(element_size(get(reflector, 0))));
}

/* Columns are reflected this many at a time, so that their sums do not wait on one another. */
enum { REFLECTED_TOGETHER = 4 };

static inline element conj_if(bool condition, element a) { return condition ? element_conj(a) : a; }

/* a <- (I - tau u u^H) a, where u is v or its conjugate, for at most REFLECTED_TOGETHER columns. */
static inline void reflect_panel(matrix a, vector v, bool conjugate, element tau) {
    element sums[REFLECTED_TOGETHER];
    for (int j = 0; j < a.columns; j++) sums[j] = entry(a, 0, j);
    for (int i = 1; i < a.rows; i++) {
        element conj_u = conj_if(!conjugate, get(v, i));
        for (int j = 0; j < a.columns; j++) sums[j] = element_fma(conj_u, entry(a, i, j), sums[j]);
    }
    for (int j = 0; j < a.columns; j++) {
        sums[j] = element_mul(tau, sums[j]);
        set_entry(a, 0, j, element_sub(entry(a, 0, j), sums[j]));
    }
    for (int i = 1; i < a.rows; i++) {
        element u = conj_if(conjugate, get(v, i));
        for (int j = 0; j < a.columns; j++)
            set_entry(a, i, j, element_fnma(u, sums[j], entry(a, i, j)));
    }
}

static inline void reflect_columns(matrix a, vector v, bool conjugate, element tau) {
    if (is_identity_everywhere(v)) return;
    int j = 0;
    for (; j + REFLECTED_TOGETHER <= a.columns; j += REFLECTED_TOGETHER)
        reflect_panel(block(a, 0, j, a.rows, REFLECTED_TOGETHER), v, conjugate, tau);
    for (; j < a.columns; j++) reflect_panel(block(a, 0, j, a.rows, 1), v, conjugate, tau);
}

/* a <- H^H a */
static inline void reflect_from_left(vector reflector, matrix a) {
    reflect_columns(a, reflector, false, element_conj(get(reflector, 0)));
}

/* a <- a H */
static inline void reflect_from_right(matrix a, vector reflector) {
    reflect_columns(transposed(a), reflector, true, get(reflector, 0));
}

/* Replaces `count` reflectors, each stored in its column of q from the diagonal down, by the
 * leading columns of their product. Going backwards, each one meets only a corner of what is
 * there. */
static inline void expand_reflectors(matrix q, int count, stop_signal *stop) {
    for (int j = count; j < q.columns && !should_stop_at(j - count, stop); j++) {
        clear(column(q, j));
        set_entry(q, j, j, element_one());
    }
    for (int k = count - 1; k >= 0 && !should_stop(stop); k--) {
        vector v = tail(column(q, k), k);
        element tau = get(v, 0);
        reflect_columns(corner(q, k, k + 1), v, false, tau);
        clear(head(column(q, k), k));
        set(v, 0, element_sub(element_one(), tau));
        multiply(tail(v, 1), element_sub(element_zero(), tau));
    }
}

/* The same for reflectors that start below the diagonal of `from`, and so leave the first row and
 * column of the square matrix q alone. The two may be the same matrix. */
static inline void expand_subdiagonal_reflectors(matrix q, matrix from, stop_signal *stop) {
    int n = q.rows;
    if (n == 0) return;
    for (int j = n - 1; j > 0 && !should_stop_at(n - 1 - j, stop); j--)
        for (int i = j; i < n; i++) set_entry(q, i, j, entry(from, i, j - 1));
    clear(column(q, 0));
    clear(row(q, 0));
    set_entry(q, 0, 0, element_one());
    expand_reflectors(corner(q, 1, 1), n - 1, stop);
}

#endif
