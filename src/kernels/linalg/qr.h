/* The QR factorisation, by the same reflectors as LAPACK's, and so with its signs. */
#ifndef LANEWISE_KERNELS_LINALG_QR_H
#define LANEWISE_KERNELS_LINALG_QR_H

#include "kernels/linalg/reflector.h"
#include "kernels/linalg/scaling.h"
#include "kernels/linalg/transfer.h"

/* Scaling a column changes nothing but that column of R. So each has its own unit, and a small one
 * keeps its accuracy beside a large one. Returns where the matrix is finite. */
static inline lane_mask screen_and_scale_columns(matrix a, vector units, stop_signal *stop) {
    lane_mask finite = mask_all();
    for (int j = 0; j < a.columns && !should_stop_at(j, stop); j++) {
        scaling scaled = screen_and_scale(block(a, 0, j, a.rows, 1), WORKING_SIZE);
        finite = mask_and(finite, scaled.finite);
        set_real(units, j, scaled.unit);
    }
    return finite;
}

/* Leaves R above the diagonal, its own diagonal in `diagonal`, and reflectors in the rest. */
static inline void factor_qr(matrix a, vector diagonal, stop_signal *stop) {
    for (int k = 0; k < diagonal.length && !should_stop(stop); k++) {
        vector reflector = tail(column(a, k), k);
        set_real(diagonal, k, make_reflector(reflector));
        reflect_from_left(reflector, corner(a, k, k + 1));
    }
}

/* Stores the first `rows` rows of R. */
static inline void store_r_factor(element_argument to, int rows, matrix a, vector diagonal,
                                  vector units, lane seal, stop_signal *stop) {
    element both_parts = element_of_complex(complex_of(seal, seal));
    for (int i = 0, n = a.columns; i < rows && !should_stop_at(i, stop); i++) {
        for (int j = 0; j < i && j < n; j++) write_element(to, i * n + j, both_parts);
        for (int j = i; j < n; j++) {
            element r = j == i ? element_of(get_real(diagonal, i)) : entry(a, i, j);
            write_element(to, i * n + j,
                          element_add(element_scale(r, get_real(units, j)), both_parts));
        }
    }
}

/* The columns of Q, which are the rows of R. */
static inline int qr_inner_size(lane_problem problem) {
    return problem.full_matrices || problem.m < problem.n ? problem.m : problem.n;
}

/* Q takes the place of the input, and may be the wider. */
static inline int qr_width(lane_problem problem) {
    return qr_inner_size(problem) > problem.n ? qr_inner_size(problem) : problem.n;
}

static inline size_t qr_scratch_size(lane_problem problem) {
    return matrix_size(problem.m, qr_width(problem)) * ELEMENT_PARTS + 2 * (size_t)problem.n;
}

/* a[m][n] -> status, r[k][n]; with vectors, q[m][k]. k is m for full matrices, else min(m, n). */
static inline void qr(lane_problem problem, argument_list *io, workspace *work) {
    int m = problem.m, n = problem.n, k = qr_inner_size(problem);
    stop_signal *stop = &work->stop;
    matrix room = take_matrix(work, m, qr_width(problem), ELEMENT_PARTS);
    matrix a = block(room, 0, 0, m, n), q = block(room, 0, 0, m, k);
    vector units = take_vector(work, n, 1), diagonal = take_vector(work, m < n ? m : n, 1);

    load_matrix(a, next_element_argument(io), stop);
    lane_mask finite = screen_and_scale_columns(a, units, stop);
    lane seal = report(next_argument(io), finite, mask_all(), STATUS_OK, lane_of_int(STATUS_OK));
    factor_qr(a, diagonal, stop);
    store_r_factor(next_element_argument(io), k, a, diagonal, units, seal, stop);
    if (!problem.with_vectors) return;
    expand_reflectors(q, diagonal.length, stop);
    store_matrix(next_element_argument(io), q, seal, stop);
}

#endif
