/* Eigenvalues and eigenvectors of Hermitian matrices. */
#ifndef LANEWISE_KERNELS_LINALG_EIGH_H
#define LANEWISE_KERNELS_LINALG_EIGH_H

#include "kernels/linalg/phase.h"
#include "kernels/linalg/scaling.h"
#include "kernels/linalg/sort.h"
#include "kernels/linalg/transfer.h"
#include "kernels/linalg/tridiagonal.h"

/* Overwrites the upper triangle, so that the matrix is Hermitian. */
static inline void mirror_lower_triangle(matrix a) {
    for (int j = 0; j < a.columns; j++) {
        set_entry(a, j, j, element_of(element_real(entry(a, j, j))));
        for (int i = j + 1; i < a.rows; i++) set_entry(a, j, i, element_conj(entry(a, i, j)));
    }
}

/* Puts (a + a^H) / 2 in the lower triangle. Returns where max |a - a^H| > max |a| / 100. */
static inline lane_mask take_hermitian_part(matrix a) {
    lane largest = lane_zero(), skew = lane_zero(); /* both squared */
    for (int j = 0; j < a.columns; j++) {
        for (int i = j; i < a.rows; i++) {
            element lower = entry(a, i, j), upper = element_conj(entry(a, j, i));
            largest = lane_max(largest, lane_max(element_square(lower), element_square(upper)));
            skew = lane_max(skew, element_square(element_sub(lower, upper)));
            set_entry(a, i, j, element_scale(element_add(lower, upper), lane_of(0.5f)));
        }
    }
    return lane_less(largest, lane_times(100 * 100, skew));
}

static inline size_t eigh_scratch_size(lane_problem problem) {
    size_t n = problem.n;
    return (matrix_size(problem.n, problem.n) + n) * ELEMENT_PARTS + 2 * n;
}

/* a[n][n] -> status, real w[n]; with vectors, v[n][n] */
static inline void eigh(lane_problem problem, argument_list *io, workspace *work) {
    element_argument input = next_element_argument(io);
    argument statuses = next_argument(io);
    argument values = next_argument(io);
    element_argument vectors = next_element_argument(io);
    int n = problem.n;
    stop_signal *stop = &work->stop;
    matrix a = take_matrix(work, n, n, ELEMENT_PARTS);
    vector spare = take_vector(work, n, ELEMENT_PARTS);
    vector d = take_vector(work, n, 1), e = take_vector(work, n, 1);

    load_matrix(a, input, stop);
    if (should_stop(stop)) return;
    if (problem.triangle != TRIANGLE_BOTH)
        mirror_lower_triangle(problem.triangle == TRIANGLE_LOWER ? a : transposed(a));
    scaling scaled = screen_and_scale(a, WORKING_SIZE);
    lane status =
        status_where(take_hermitian_part(a), STATUS_NOT_HERMITIAN, lane_of_int(STATUS_OK));

    tridiagonalize(a, d, e, spare, stop);
    matrix v = problem.with_vectors ? a : no_rows(a);
    expand_subdiagonal_reflectors(v, a, stop);
    lane_mask converged = diagonalize_tridiagonal(problem, d, e, v, stop);
    sort_columns(as_row(d), parts_of(v), no_rows(v), stop);

    lane seal = report(statuses, scaled.finite, converged, STATUS_NO_CONVERGENCE, status);
    store_values(values, d, scaled.unit, seal);
    if (!problem.with_vectors) return;
    for (int j = 0; j < n && !should_stop_at(j, stop); j++) fix_phase(split(column(v, j)));
    store_matrix(vectors, v, seal, stop);
}

#endif
