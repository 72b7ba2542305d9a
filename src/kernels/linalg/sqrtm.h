/* The principal square root of a Schur form. */
#ifndef LANEWISE_KERNELS_LINALG_SQRTM_H
#define LANEWISE_KERNELS_LINALG_SQRTM_H

#include "kernels/linalg/triangular_root.h"

static inline size_t sqrtm_scratch_size(lane_problem problem) {
    return matrix_size(problem.n, problem.n) * ELEMENT_PARTS;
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
    /* The zeros of a semidefinite matrix come out with either sign. */
    for (int i = 0; i < t.rows; i++) {
        element w = entry(t, i, i);
        lane_mask is_zero =
            mask_but(lane_at_most(element_size(w), noise), lane_is_positive(element_real(w)));
        set_entry(t, i, i, element_select(is_zero, element_zero(), w));
    }
    lane_mask on_cut = settle_branch_cut(t, noise);
    lane_mask singular = take_square_root(t, mask_all(), problem.depth, noise, stop);
    store_function(status, output, t, finite, spectrum_status(problem, on_cut, singular), stop);
}

#endif
