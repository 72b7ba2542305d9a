/* Eigenvalues and eigenvectors of square matrices. */
#ifndef LANEWISE_KERNELS_LINALG_EIG_H
#define LANEWISE_KERNELS_LINALG_EIG_H

#include "kernels/linalg/schur_form.h"

#if ELEMENT_PARTS == 1
#    include "kernels/linalg/real_schur.h"
#else
#    include "kernels/linalg/complex_schur.h"
#endif

static inline size_t eig_scratch_size(lane_problem problem) {
    int n = problem.n, vector_rows = problem.with_vectors ? n : 0;
    return (matrix_size(n, n) + matrix_size(vector_rows, n)) * ELEMENT_PARTS +
           matrix_size(KEY_COUNT, n) + matrix_size(SCHUR_ROOM, n) + 2 * (size_t)n +
           schur_eigenpairs_scratch_size(n, vector_rows);
}

/* a[n][n] -> status, complex w[n]; with vectors, complex v[n][n] */
static inline void eig(lane_problem problem, argument_list *io, workspace *work) {
    int n = problem.n;
    stop_signal *stop = &work->stop;
    matrix t = take_matrix(work, n, n, ELEMENT_PARTS);
    matrix z = take_matrix(work, problem.with_vectors ? n : 0, n, ELEMENT_PARTS);
    matrix keys = take_matrix(work, KEY_COUNT, n, 1), room = take_matrix(work, SCHUR_ROOM, n, 1);
    complex_vector w = complex_vector_of(row(keys, KEY_REAL), row(keys, KEY_IMAGINARY));
    complex_vector spare = complex_vector_of(row(room, 0), row(room, 1));

    load_matrix(t, next_element_argument(io), stop);
    if (should_stop(stop)) return;
    preparation prepared = prepare_eigenproblem(t, problem.balance, work);
    lane_mask converged = reduce_to_schur(problem, t, z, room, stop);
    if (should_stop(stop)) return;
    complex_matrix v = schur_eigenpairs(w, t, z, prepared.weights, spare, work);
    finish_eigenpairs(io, prepared, converged, keys, v, spare.re, stop);
}

#endif
