/* The principal square root of a Schur form. */
#ifndef LANEWISE_KERNELS_LINALG_SQRTM_H
#define LANEWISE_KERNELS_LINALG_SQRTM_H

#include "kernels/linalg/triangular_root.h"

static inline size_t sqrtm_scratch_size(lane_problem problem) {
    return matrix_size(problem.n, problem.n) * ELEMENT_PARTS;
}

/* Returns where an eigenvalue is on the branch cut. The zeros of a semidefinite matrix come out
 * with either sign, and a negative one would leave a real matrix without a root. So there it is
 * made zero, if it is no more than the rounding of the largest eigenvalue. */
static inline lane_mask settle_eigenvalues(lane_problem problem, matrix t, lane noise) {
    lane zero_width = lane_zero();
    for (int i = 0; i < problem.depth && problem.variant == 1; i++)
        zero_width = lane_max(zero_width, element_size(entry(t, i, i)));
    zero_width = lane_times(8 * REAL_EPSILON * (real)problem.depth, zero_width);
    lane_mask any_on_cut = mask_none();
    for (int i = 0; i < t.rows; i++) {
        lane_mask on_cut = settle_branch_cut(block(t, i, i, 1, 1), noise);
        element w = entry(t, i, i);
        lane_mask is_zero = mask_and(on_cut, lane_at_most(element_size(w), zero_width));
        set_entry(t, i, i, element_select(is_zero, element_zero(), w));
        any_on_cut = mask_or(any_on_cut, mask_but(on_cut, is_zero));
    }
    return any_on_cut;
}

/* Upper triangular t[n][n] -> status, r[n][n] */
static inline void sqrtm(lane_problem problem, argument_list *io, workspace *work) {
    element_argument input = next_element_argument(io);
    argument status = next_argument(io);
    element_argument output = next_element_argument(io);
    stop_signal *stop = &work->stop;
    matrix t = take_matrix(work, problem.n, problem.n, ELEMENT_PARTS);

    load_matrix(t, input, stop);
    if (should_stop(stop)) return;
    lane_mask finite = is_all_finite(t);
    lane noise = schur_noise(t, problem.depth);
    lane_mask on_cut = settle_eigenvalues(problem, t, noise);
    lane_mask singular = take_square_root(t, mask_all(), problem.depth, noise, stop);
    store_function(status, output, t, finite, spectrum_status(problem, on_cut, singular), stop);
}

#endif
