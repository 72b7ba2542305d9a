/* Square linear systems, and inverses. */
#ifndef LANEWISE_KERNELS_LINALG_SOLVE_H
#define LANEWISE_KERNELS_LINALG_SOLVE_H

#include "kernels/linalg/lu.h"
#include "kernels/linalg/system_variants.h"

/* p <- P. Exchanging the numbers of the rows costs less than exchanging the rows of an identity. */
static inline void make_permutation(matrix p, vector pivots, stop_signal *stop) {
    if (p.rows == 0 || should_stop(stop)) return;
    for (int i = 0; i < p.rows; i++) set_entry(p, i, 0, element_of(lane_of_int(i)));
    apply_pivots(pivots, block(p, 0, 0, p.rows, 1), stop);
    for (int i = 0; i < p.rows && !should_stop_at(i, stop); i++) {
        lane source = element_real(entry(p, i, 0));
        for (int j = 0; j < p.columns; j++)
            set_entry(p, i, j,
                      element_of(lane_keep(lane_equal(source, lane_of_int(j)), lane_one())));
    }
}

static inline void finish_solve(argument_list *io, matrix lu, lane_mask singular, matrix x,
                                stop_signal *stop) {
    argument status = next_argument(io);
    if (should_stop(stop)) return;
    lane seal = report(status, is_all_finite(lu), mask_not(singular), STATUS_SINGULAR,
                       lane_of_int(STATUS_OK));
    store_solution(next_element_argument(io), x, seal, stop);
}

static inline size_t solve_scratch_size(lane_problem problem) {
    size_t elements = matrix_size(problem.m, problem.m) + matrix_size(problem.m, problem.n);
    return elements * ELEMENT_PARTS + (size_t)problem.m;
}

/* SOLVE_SYSTEM: a[m][m], b[m][n] -> status, x[m][n]
 * SOLVE_INVERSE: a[m][m] -> status, x[m][m] */
static inline void solve(lane_problem problem, argument_list *io, workspace *work) {
    stop_signal *stop = &work->stop;
    matrix lu = take_matrix(work, problem.m, problem.m, ELEMENT_PARTS);
    matrix x = take_matrix(work, problem.m, problem.n, ELEMENT_PARTS);
    vector pivots = take_vector(work, problem.m, 1);

    load_matrix(lu, next_element_argument(io), stop);
    lane_mask singular = factor_lu(lu, pivots, stop);
    if (problem.variant == SOLVE_INVERSE) {
        make_permutation(x, pivots, stop);
    } else {
        load_matrix(x, next_element_argument(io), stop);
        apply_pivots(pivots, x, stop);
    }
    substitute_factors(lu, x, stop);
    finish_solve(io, lu, singular, x, stop);
}

#endif
