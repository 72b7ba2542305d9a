/* lu, solve and det. */
#ifndef LANEWISE_KERNELS_LAPACK_LU_H
#define LANEWISE_KERNELS_LAPACK_LU_H

#include "kernels/lapack/factor.h"
#include "kernels/linalg/det.h"
#include "kernels/linalg/scaling.h"

/* As the lane texts keep them. A matrix that was not factored has no exchanges. */
static inline vector take_pivots(lu_factors f, workspace *work) {
    vector pivots = take_vector(work, f.lu.rows < f.lu.columns ? f.lu.rows : f.lu.columns, 1);
    for (int k = 0; k < pivots.length; k++)
        set_real(pivots, k, (real)(f.verdict == STATUS_NOT_FINITE ? k : f.pivots[k] - 1));
    return pivots;
}

/* Sets xt to the transpose of P b, where `b` is NULL for the identity. */
static inline void load_permuted(matrix xt, lu_factors f, const element_argument *b, int *origin) {
    for (int i = 0; i < xt.columns; i++) origin[i] = i;
    for (int i = 0; i < xt.columns && f.verdict == STATUS_OK; i++) {
        int other = f.pivots[i] - 1, moved = origin[other];
        origin[other] = origin[i];
        origin[i] = moved;
    }
    for (int i = 0; i < xt.columns; i++) {
        for (int j = 0; j < xt.rows; j++)
            set_entry(xt, j, i, b ? read_element(*b, origin[i] * xt.rows + j) : element_zero());
        if (!b) set_entry(xt, origin[i], i, element_one());
    }
}

static inline size_t solution_size(int m, int n) { return panel_size(n, m) + room_size(m); }

/* Returns the transpose of a^-1 b, which means nothing if `a` has failed. */
static inline matrix solve_factored(lu_factors f, const element_argument *b, int columns,
                                    workspace *work) {
    matrix xt = take_panel(work, columns, f.lu.rows);
    load_permuted(xt, f, b, take_room(work, f.lu.rows));
    if (f.verdict != STATUS_OK) return xt;
    substitute_in_blocks((triangle){f.lu, .is_lower = true, .has_unit_diagonal = true}, xt,
                         &work->stop);
    substitute_in_blocks((triangle){f.lu}, xt, &work->stop);
    return xt;
}

static inline size_t large_lu_scratch_size(lane_problem problem) {
    return lu_factors_size(problem.m, problem.n) + (size_t)problem.n;
}

static inline bool large_lu(lane_problem problem, argument_list *io, workspace *work) {
    lu_factors f = load_and_factor(next_element_argument(io), problem.m, problem.n, work);
    if (f.verdict == HANDED_BACK) return false;
    lane seal =
        report_verdict(next_argument(io), f.verdict == STATUS_SINGULAR ? STATUS_OK : f.verdict);
    store_matrix(next_element_argument(io), f.lu, seal, &work->stop);
    store_values(next_argument(io), take_pivots(f, work), 1, 0);
    return true;
}

static inline size_t large_solve_scratch_size(lane_problem problem) {
    return lu_factors_size(problem.m, problem.m) + solution_size(problem.m, problem.n);
}

static inline bool large_solve(lane_problem problem, argument_list *io, workspace *work) {
    lu_factors f = load_and_factor(next_element_argument(io), problem.m, problem.m, work);
    if (f.verdict == HANDED_BACK) return false;
    element_argument b;
    if (problem.variant != SOLVE_INVERSE) b = next_element_argument(io);
    matrix xt = solve_factored(f, problem.variant != SOLVE_INVERSE ? &b : NULL, problem.n, work);
    lane seal = report_verdict(next_argument(io), f.verdict);
    store_matrix(next_element_argument(io), transposed(xt), seal, &work->stop);
    return true;
}

static inline size_t large_det_scratch_size(lane_problem problem) {
    int side = problem.variant == DET_COFACTORS ? problem.n : 1;
    return lu_factors_size(problem.n, problem.n) + solution_size(side, side) + (size_t)problem.n;
}

/* det(a) a^-T is accurate however ill-conditioned a is, since both factors come from the same
 * pivots. Returns false, with nothing written, if the inverse overflows. */
static inline bool store_cofactors(argument_list *io, lu_factors f, vector pivots, workspace work) {
    matrix c = solve_factored(f, NULL, f.lu.rows, &work);
    scaling scaled = screen_and_scale(c, 1);
    if (!scaled.finite) return false;
    long_product factor = long_product_times(sign_of_exchanges(pivots), element_of(scaled.unit));
    for (int k = 0; k < c.rows; k++) factor = long_product_times(factor, entry(f.lu, k, k));
    for (int j = 0; j < c.columns; j++) multiply_by_product(column(c, j), factor);
    lane seal = report_verdict(next_argument(io), STATUS_OK);
    store_panel(next_element_argument(io), c, seal);
    return true;
}

/* The same diagonal in a view of one column, which spares finish_det a pass over finite factors. */
static inline matrix diagonal_alone(matrix a) {
    return (matrix){a.data, a.rows, 1, a.row_stride + a.column_stride, 0};
}

static inline bool large_det(lane_problem problem, argument_list *io, workspace *work) {
    lu_factors f = load_and_factor(next_element_argument(io), problem.n, problem.n, work);
    if (f.verdict == HANDED_BACK) return false;
    vector pivots = take_pivots(f, work);
    if (f.verdict == STATUS_OK && problem.variant == DET_COFACTORS) {
        if (store_cofactors(io, f, pivots, *work)) return true;
    } else if (f.verdict == STATUS_OK) {
        f.lu = diagonal_alone(f.lu);
    }
    finish_det(problem, io, work, f.lu, pivots);
    return true;
}

#endif
