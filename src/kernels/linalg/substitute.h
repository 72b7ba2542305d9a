/* The stages of a solve whose factors are known: triangular systems, and exchanges of rows. */
#ifndef LANEWISE_KERNELS_LINALG_SUBSTITUTE_H
#define LANEWISE_KERNELS_LINALG_SUBSTITUTE_H

#include "kernels/linalg/elimination.h"
#include "kernels/linalg/system_variants.h"
#include "kernels/linalg/transfer.h"

/* Reports on what a triangular solve reads of `a`, and returns the seal. */
static inline lane screen_triangle(lane_problem problem, matrix a, argument status) {
    lane_mask finite = mask_all(), singular = mask_none();
    for (int k = 0; k < a.rows; k++) {
        vector beside =
            problem.triangle == TRIANGLE_LOWER ? tail(column(a, k), k + 1) : head(column(a, k), k);
        finite = mask_and(finite, has_finite_entries(beside));
        if (problem.variant == SUBSTITUTE_UNIT_TRIANGLE) continue;
        finite = mask_and(finite, element_is_finite(entry(a, k, k)));
        singular = mask_or(singular, lane_is_zero(element_size(entry(a, k, k))));
    }
    return report(status, finite, mask_not(singular), STATUS_SINGULAR, lane_of_int(STATUS_OK));
}

static inline bool is_exchange(lane_problem problem) {
    return problem.variant == SUBSTITUTE_EXCHANGE || problem.variant == SUBSTITUTE_UNDO_EXCHANGE;
}

/* Pivots may be the user's own, so a row may be exchanged with one above it. */
static inline void replay_exchanges(lane_problem problem, argument pivots, matrix x,
                                    stop_signal *stop) {
    for (int step = 0; step < problem.depth && !should_stop(stop); step++) {
        int k = problem.variant == SUBSTITUTE_EXCHANGE ? step : problem.depth - 1 - step;
        exchange_with_row(x, k, read_real(pivots, k), 0);
    }
}

static inline size_t substitute_scratch_size(lane_problem problem) {
    size_t triangle = is_exchange(problem) ? 0 : matrix_size(problem.m, problem.m);
    return (matrix_size(problem.m, problem.n) + triangle) * ELEMENT_PARTS;
}

/* SUBSTITUTE_TRIANGLE, SUBSTITUTE_UNIT_TRIANGLE: a[m][m], b[m][n] -> status, x[m][n]
 * SUBSTITUTE_EXCHANGE, SUBSTITUTE_UNDO_EXCHANGE: b[m][n], real pivots[depth] -> x[m][n] */
static inline void substitute(lane_problem problem, argument_list *io, workspace *work) {
    stop_signal *stop = &work->stop;
    matrix x = take_matrix(work, problem.m, problem.n, ELEMENT_PARTS);
    lane seal = lane_zero();
    if (is_exchange(problem)) {
        load_matrix(x, next_element_argument(io), stop);
        replay_exchanges(problem, next_argument(io), x, stop);
    } else {
        matrix a = take_matrix(work, problem.m, problem.m, ELEMENT_PARTS);
        bool unit_diagonal = problem.variant == SUBSTITUTE_UNIT_TRIANGLE;
        load_matrix(a, next_element_argument(io), stop);
        load_matrix(x, next_element_argument(io), stop);
        if (should_stop(stop)) return;
        seal = screen_triangle(problem, a, next_argument(io));
        if (problem.triangle == TRIANGLE_LOWER)
            substitute_lower(a, unit_diagonal, x, stop);
        else
            substitute_upper(a, unit_diagonal, x, stop);
    }
    store_solution(next_element_argument(io), x, seal, stop);
}

#endif
