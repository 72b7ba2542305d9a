/* The matrix exponential, by scaling and squaring: a Taylor polynomial of A / 2^s, squared s times.
 * Each problem has its own s. */
#ifndef LANEWISE_KERNELS_LINALG_EXPM_H
#define LANEWISE_KERNELS_LINALG_EXPM_H

#include "kernels/linalg/matrix_algebra.h"

/* Up to this 1-norm, the terms past degree 4 * TAYLOR_BLOCKS are below rounding, both in
 * exp(A) - I and in its derivative. */
#ifdef REAL_IS_FLOAT
#    define TAYLOR_BLOCKS 2
#    define TAYLOR_REACH 0.5f
#else
#    define TAYLOR_BLOCKS 4
#    define TAYLOR_REACH 0.7f
#endif

enum { BLOCK_DEGREE = 4 };

/* c <- c + a b, two rows and two columns at a time. At an odd size the last tile has the same row
 * or column twice, and stores the same sums twice. */
static inline void add_product(matrix c, matrix a, matrix b, stop_signal *stop) {
    int n = c.rows;
    for (int j = 0; j < n && !should_stop(stop); j += 2) {
        for (int i = 0; i < n; i += 2) {
            int below = i + 1 < n ? i + 1 : i, right = j + 1 < n ? j + 1 : j;
            element top_left = entry(c, i, j), top_right = entry(c, i, right);
            element low_left = entry(c, below, j), low_right = entry(c, below, right);
            for (int k = 0; k < n; k++) {
                top_left = element_fma(entry(a, i, k), entry(b, k, j), top_left);
                top_right = element_fma(entry(a, i, k), entry(b, k, right), top_right);
                low_left = element_fma(entry(a, below, k), entry(b, k, j), low_left);
                low_right = element_fma(entry(a, below, k), entry(b, k, right), low_right);
            }
            set_entry(c, i, j, top_left);
            set_entry(c, i, right, top_right);
            set_entry(c, below, j, low_left);
            set_entry(c, below, right, low_right);
        }
    }
}

/* The matrices A to A^4 lie side by side. */
static inline matrix power_of(matrix powers, int exponent) {
    return block(powers, 0, (exponent - 1) * powers.rows, powers.rows, powers.rows);
}

/* e <- exp(A) - I, by Horner's rule in A^4 (Paterson and Stockmeyer). */
static inline void sum_taylor_series(matrix e, matrix powers, matrix spare, stop_signal *stop) {
    for (int k = 2; k <= BLOCK_DEGREE && !should_stop(stop); k++) {
        fill_zeros(power_of(powers, k));
        add_product(power_of(powers, k), power_of(powers, k - 1), power_of(powers, 1), stop);
    }
    real coefficients[BLOCK_DEGREE * TAYLOR_BLOCKS + 1], factorial = 1;
    for (int k = 1; k <= BLOCK_DEGREE * TAYLOR_BLOCKS; k++) {
        factorial *= (real)k;
        coefficients[k] = 1 / factorial;
    }

    /* The two take turns, and an even number of blocks ends in e. */
    matrix sum = spare, higher = e;
    for (int first = BLOCK_DEGREE * (TAYLOR_BLOCKS - 1); first >= 0; first -= BLOCK_DEGREE) {
        if (should_stop(stop)) return;
        fill_zeros(sum);
        if (first < BLOCK_DEGREE * (TAYLOR_BLOCKS - 1))
            add_product(sum, higher, power_of(powers, BLOCK_DEGREE), stop);
        for (int j = 0; j < e.columns && !should_stop_at(j, stop); j++) {
            for (int i = 0; i < e.rows; i++) {
                element x = entry(sum, i, j);
                for (int k = BLOCK_DEGREE; k > 0; k--)
                    x = element_add_scaled(entry(power_of(powers, k), i, j),
                                           lane_of(coefficients[first + k]), x);
                set_entry(sum, i, j, x);
            }
        }
        matrix done = sum;
        sum = higher;
        higher = done;
    }
}

/* Squares diag(ones) + e, where `active`. The ones are kept apart because 1 + e[i][i] would round
 * away the small eigenvalues of a matrix whose norm called for many squarings. Once that sum has
 * decayed, it is the cancellation that would do harm, and the 1 is added in for good. */
static inline void square_where(lane_mask active, vector ones, matrix e, matrix spare,
                                stop_signal *stop) {
    int n = e.rows;
    for (int i = 0; i < n; i++) {
        lane_mask decayed = lane_less(element_real(entry(e, i, i)), lane_of(-0.5f));
        lane moved = lane_keep(mask_and(active, decayed), get_real(ones, i));
        set_entry(e, i, i, element_add(entry(e, i, i), element_of(moved)));
        set_real(ones, i, lane_sub(get_real(ones, i), moved));
    }
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++) {
            lane weight = lane_add(get_real(ones, i), get_real(ones, j));
            set_entry(spare, i, j, element_scale(entry(e, i, j), weight));
        }
    }
    add_product(spare, e, e, stop);
    if (should_stop(stop)) return;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            set_entry(e, i, j, element_select(active, entry(spare, i, j), entry(e, i, j)));
}

static inline size_t expm_scratch_size(lane_problem problem) {
    return (BLOCK_DEGREE + 2) * matrix_size(problem.n, problem.n) * ELEMENT_PARTS +
           (size_t)problem.n;
}

/* a[n][n] -> status, x[n][n]. The leading block of size `depth` decides the number of squarings. */
static inline void expm(lane_problem problem, argument_list *io, workspace *work) {
    element_argument input = next_element_argument(io);
    argument status = next_argument(io);
    element_argument output = next_element_argument(io);
    int n = problem.n;
    stop_signal *stop = &work->stop;
    matrix powers = take_matrix(work, n, BLOCK_DEGREE * n, ELEMENT_PARTS), a = power_of(powers, 1);
    matrix e = take_matrix(work, n, n, ELEMENT_PARTS),
           spare = take_matrix(work, n, n, ELEMENT_PARTS);
    vector ones = take_vector(work, n, 1);

    load_matrix(a, input, stop);
    if (should_stop(stop)) return;
    lane norm = one_norm(block(a, 0, 0, problem.depth, problem.depth));
    lane_mask finite = mask_and(is_all_finite(a), lane_at_most(norm, lane_of(REAL_MAX / 8)));
    lane excess = lane_times(2 / TAYLOR_REACH, lane_keep(finite, norm));
    lane divisor = lane_max(lane_binade(excess), lane_one()), factor = lane_reciprocal(divisor);
    for (int j = 0; j < n; j++) {
        scale(column(a, j), factor);
        set_real(ones, j, lane_one());
    }

    sum_taylor_series(e, powers, spare, stop);
    for (; mask_any(lane_less(lane_one(), divisor)); divisor = lane_times(0.5f, divisor)) {
        if (should_stop(stop)) return;
        square_where(lane_less(lane_one(), divisor), ones, e, spare, stop);
    }
    for (int i = 0; i < n; i++)
        set_entry(e, i, i, element_add(entry(e, i, i), element_of(get_real(ones, i))));
    store_function(status, output, e, finite, lane_of_int(STATUS_OK), stop);
}

#endif
