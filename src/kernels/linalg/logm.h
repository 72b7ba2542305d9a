/* The principal logarithm of a Schur form, by inverse scaling and squaring: log T is 2^s log(I +
 * Y), where I + Y is T after s square roots. Each problem has its own s. */
#ifndef LANEWISE_KERNELS_LINALG_LOGM_H
#define LANEWISE_KERNELS_LINALG_LOGM_H

#include "kernels/linalg/triangular_root.h"

/* log(I + Y) = 2 (Z + Z^3 / 3 + ...), with Z = (2 I + Y)^-1 Y. Up to this norm of Y, that of Z is
 * at most 1 / 7, and so many terms are enough, for the derivative too. */
#define SERIES_REACH 0.25f
#ifdef REAL_IS_FLOAT
#    define SERIES_TERMS 5
#else
#    define SERIES_TERMS 10
#endif

static inline void exchange_diagonal(matrix t, vector d) {
    for (int i = 0; i < t.rows; i++) {
        element old = entry(t, i, i);
        set_entry(t, i, i, get(d, i));
        set(d, i, old);
    }
}

/* Replaces t by Y, and returns 2^s. The diagonal of Y is carried in `offsets`, as
 * sqrt(w) - 1 = (w - 1) / (sqrt(w) + 1), since subtracting at the end would cancel. */
static inline lane approach_identity(matrix t, vector offsets, lane_mask active, int depth,
                                     stop_signal *stop) {
    for (int i = 0; i < t.rows; i++) set(offsets, i, element_sub(entry(t, i, i), element_one()));
    lane power = lane_one();
    while (!should_stop(stop)) {
        exchange_diagonal(t, offsets);
        matrix leading = block(t, 0, 0, depth, depth);
        active = mask_and(active, mask_and(is_all_finite(leading), lane_is_finite(power)));
        active = mask_and(active, lane_less(lane_of(SERIES_REACH), one_norm(leading)));
        if (!mask_any(active)) break;
        exchange_diagonal(t, offsets);
        take_square_root(t, active, depth, lane_zero(), stop);
        for (int i = 0; i < t.rows; i++) {
            element y =
                element_quotient(get(offsets, i), element_add(entry(t, i, i), element_one()));
            set(offsets, i, element_select(active, y, get(offsets, i)));
        }
        power = lane_select(active, lane_add(power, power), power);
    }
    return power;
}

/* y <- (2 I + y)^-1 y. A column needs only those to its left, so they are replaced from the right.
 */
static inline void cayley_transform(matrix y, vector reciprocals, stop_signal *stop) {
    for (int i = 0; i < y.rows; i++)
        set(reciprocals, i,
            element_reciprocal(element_add(entry(y, i, i), element_of(lane_of(2)))));
    for (int j = y.rows - 1; j >= 0 && !should_stop(stop); j--) {
        vector x = column(y, j);
        for (int i = j; i >= 0; i--) {
            element z = element_mul(get(x, i), get(reciprocals, i));
            /* Column j is its own multiplier in the first step. */
            for (int k = 0; k < i; k++) set(x, k, element_fnma(entry(y, k, i), z, get(x, k)));
            set(x, i, z);
        }
    }
}

/* b <- a b + shift I, for upper triangular matrices. */
static inline void multiply_triangular(matrix a, matrix b, real shift, stop_signal *stop) {
    for (int j = 0; j < b.rows && !should_stop(stop); j++) {
        vector x = column(b, j);
        for (int i = 0; i <= j; i++) {
            element factor = get(x, i);
            for (int k = 0; k < i; k++) set(x, k, element_fma(entry(a, k, i), factor, get(x, k)));
            set(x, i, element_mul(entry(a, i, i), factor));
        }
        set(x, j, element_add(get(x, j), element_of(lane_of(shift))));
    }
}

static inline size_t logm_scratch_size(lane_problem problem) {
    return (3 * matrix_size(problem.n, problem.n) + (size_t)problem.n) * ELEMENT_PARTS;
}

/* Upper triangular t[n][n] -> status, x[n][n] */
static inline void logm(lane_problem problem, argument_list *io, workspace *work) {
    element_argument input = next_element_argument(io);
    argument status = next_argument(io);
    element_argument output = next_element_argument(io);
    int n = problem.n;
    stop_signal *stop = &work->stop;
    matrix z = take_matrix(work, n, n, ELEMENT_PARTS), x = take_matrix(work, n, n, ELEMENT_PARTS);
    matrix square = take_matrix(work, n, n, ELEMENT_PARTS);
    vector spare = take_vector(work, n, ELEMENT_PARTS);

    load_matrix(z, input, stop);
    if (should_stop(stop)) return;
    lane_mask finite = is_all_finite(z), singular = mask_none();
    for (int i = 0; i < n; i++)
        singular = mask_or(singular, lane_is_zero(element_size(entry(z, i, i))));
    lane cause =
        spectrum_status(problem, settle_branch_cut(z, schur_noise(z, problem.depth)), singular);
    lane power = approach_identity(z, spare, lane_is_zero(cause), problem.depth, stop);
    cayley_transform(z, spare, stop);

    for (int j = 0; j < n && !should_stop_at(j, stop); j++) {
        for (int i = 0; i < n; i++) set_entry(square, i, j, entry(z, i, j));
        clear(column(x, j));
        set_entry(x, j, j, element_of(lane_of((real)2 / (2 * SERIES_TERMS - 1))));
    }
    multiply_triangular(z, square, 0, stop);
    for (int k = SERIES_TERMS - 2; k >= 0; k--)
        multiply_triangular(square, x, 2 / (real)(2 * k + 1), stop);
    multiply_triangular(z, x, 0, stop);
    for (int j = 0; j < n && !should_stop_at(j, stop); j++) scale(column(x, j), power);
    store_function(status, output, x, finite, cause, stop);
}

#endif
