/* Square linear systems. Nothing is scaled, since that could flush a small pivot to zero. */
#ifndef LANEWISE_KERNELS_LINALG_SOLVE_H
#define LANEWISE_KERNELS_LINALG_SOLVE_H

#include "kernels/linalg/lu.h"
#include "kernels/linalg/transfer.h"

static inline lane_mask is_all_finite(matrix a) {
    lane_mask finite = mask_all();
    for (int j = 0; j < a.columns; j++)
        for (int i = 0; i < a.rows; i++)
            finite = mask_and(finite, element_is_finite(entry(a, i, j)));
    return finite;
}

static inline size_t solve_scratch_size(lane_problem problem) {
    size_t elements = matrix_size(problem.m, problem.m) + matrix_size(problem.m, problem.n);
    return elements * ELEMENT_PARTS + (size_t)problem.m;
}

/* a[m][m], b[m][n] -> status, x[m][n] */
static inline void solve(lane_problem problem, argument_list *io, workspace *work) {
    element_argument a = next_element_argument(io);
    element_argument b = next_element_argument(io);
    argument status = next_argument(io);
    element_argument solution = next_element_argument(io);
    stop_signal *stop = &work->stop;
    matrix lu = take_matrix(work, problem.m, problem.m, ELEMENT_PARTS);
    matrix x = take_matrix(work, problem.m, problem.n, ELEMENT_PARTS);
    vector pivots = take_vector(work, problem.m, 1);

    load_matrix(lu, a, stop);
    load_matrix(x, b, stop);
    lane_mask singular = factor_lu(lu, pivots, stop);
    substitute_lu(lu, pivots, x, stop);
    if (should_stop(stop)) return;

    /* An entry that is not finite stays so, and so this finds bad input and overflow alike. */
    lane seal = report(status, is_all_finite(lu), mask_not(singular), STATUS_SINGULAR,
                       lane_of_int(STATUS_OK));
    for (int j = 0; j < x.columns; j++)
        for (int i = 0; i < x.rows; i++) set_entry(x, i, j, element_unify_nan(entry(x, i, j)));
    store_matrix(solution, x, seal, stop);
}

#endif
