/* Reduction of a square matrix to upper Hessenberg form. */
#ifndef LANEWISE_KERNELS_LINALG_HESSENBERG_H
#define LANEWISE_KERNELS_LINALG_HESSENBERG_H

#include "kernels/linalg/reflector.h"
#include "kernels/linalg/scaling.h"
#include "kernels/linalg/transfer.h"
#include "kernels/spectral_variants.h"

/* Replaces a by H, and sets q, unless it has no rows, so that a = q H q^H. */
static inline void reduce_to_hessenberg(matrix a, matrix q, vector spare, stop_signal *stop) {
    int n = a.rows;
    for (int k = 0; k + 1 < n && !should_stop(stop); k++) {
        vector reflector = tail(column(a, k), k + 1);
        set_real(spare, k, make_reflector(reflector));
        reflect_from_left(reflector, corner(a, k + 1, k + 1));
        reflect_from_right(corner(a, 0, k + 1), reflector);
    }
    expand_subdiagonal_reflectors(q, a, stop);
    for (int k = 0; k + 1 < n && !should_stop_at(k, stop); k++) {
        set_entry(a, k + 1, k, element_of(get_real(spare, k)));
        clear(tail(column(a, k), k + 2));
    }
}

/* Sets x so that x h - h x = c in every column but the last, and x is zero in the first. Each
 * column of the equation gives the next one of x, which is zero where h has split. Only the
 * Hessenberg part of h is read. */
static inline void solve_commutator(matrix x, matrix h, element_argument c, stop_signal *stop) {
    int n = h.rows;
    if (n > 0) clear(column(x, 0));
    for (int j = 0; j + 1 < n && !should_stop(stop); j++) {
        element divisor = entry(h, j + 1, j);
        lane_mask has_split = lane_is_zero(element_size(divisor));
        for (int i = 0; i < n; i++) {
            element sum = read_element(c, i * n + j);
            for (int k = i > 0 ? i - 1 : 0; k < n; k++)
                sum = element_fma(entry(h, i, k), entry(x, k, j), sum);
            for (int k = 1; k <= j; k++) sum = element_fnma(entry(x, i, k), entry(h, k, j), sum);
            sum = element_unify_nan(element_quotient(sum, divisor));
            set_entry(x, i, j + 1, element_select(has_split, element_zero(), sum));
        }
    }
}

static inline size_t hessenberg_scratch_size(lane_problem problem) {
    int n = problem.n, vector_rows = problem.with_vectors ? n : 0;
    return (matrix_size(n, n) + matrix_size(vector_rows, n)) * ELEMENT_PARTS + (size_t)n;
}

/* a[n][n] -> status, h[n][n]; with vectors, q[n][n]
 * HESSENBERG_COMMUTATOR, which is always with vectors: h[n][n], c[n][n] -> x[n][n] */
static inline void hessenberg(lane_problem problem, argument_list *io, workspace *work) {
    int n = problem.n;
    stop_signal *stop = &work->stop;
    matrix h = take_matrix(work, n, n, ELEMENT_PARTS);
    matrix q = take_matrix(work, problem.with_vectors ? n : 0, n, ELEMENT_PARTS);
    load_matrix(h, next_element_argument(io), stop);
    if (should_stop(stop)) return;

    lane seal = lane_zero();
    if (problem.variant == HESSENBERG_FACTORS) {
        scaling scaled = screen_and_scale(h, WORKING_SIZE);
        reduce_to_hessenberg(h, q, take_vector(work, n, 1), stop);
        seal =
            report(next_argument(io), scaled.finite, mask_all(), STATUS_OK, lane_of_int(STATUS_OK));
        store_scaled_matrix(next_element_argument(io), h, scaled.unit, seal, stop);
    } else {
        solve_commutator(q, h, next_element_argument(io), stop);
    }
    store_matrix(next_element_argument(io), q, seal, stop);
}

#endif
