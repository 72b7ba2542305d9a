/* cholesky. */
#ifndef LANEWISE_KERNELS_LAPACK_CHOLESKY_H
#define LANEWISE_KERNELS_LAPACK_CHOLESKY_H

#include "kernels/lapack/panel.h"
#include "kernels/linalg/cholesky.h"

/* load_hermitian_triangle for the usual case, in loops that vectorise. Returns false unless the
 * matrix is finite, and its two triangles agree to well within a hundredth of its diagonal. */
static inline bool load_plainly_hermitian(matrix a, element_argument from, int triangle) {
    int n = a.rows;
    lane bound = 0;
    real_bits beyond = 0;
    if (triangle != TRIANGLE_UPPER) load_panel(a, from);
    for (int j = 0; j < n; j++)
        bound = lane_max(bound, lane_abs(element_real(read_element(from, j * n + j))) / 200);
    for (int j = 0; j < n; j++) {
        vector x = column(a, j);
        for (int i = j; i < n && triangle == TRIANGLE_UPPER; i++)
            set(x, i, element_conj(read_element(from, j * n + i)));
        for (int i = j; i < n && triangle == TRIANGLE_BOTH; i++) {
            element gap = element_sub(element_conj(read_element(from, j * n + i)), get(x, i));
            complex_lane parts = element_as_complex(gap);
            beyond |= sign_if_beyond(parts.re, bound) | sign_if_beyond(parts.im, bound);
            set(x, i, element_add_scaled(gap, 0.5f, get(x, i)));
        }
        set(x, j, element_of(element_real(get(x, j))));
        if (!is_finite_run(tail(x, j))) return false;
    }
    return !has_sign_bit(beyond);
}

/* Some providers take a NaN, which overflow can leave, for a positive pivot. */
static inline bool call_potrf(matrix a) {
    int info;
    LAPACK(potrf, "L", &a.rows, PANEL(a), &info, 1);
    bool definite = info == 0;
    for (int k = 0; k < a.rows; k++) definite &= element_real(entry(a, k, k)) > 0;
    return definite;
}

static inline size_t large_cholesky_scratch_size(lane_problem problem) {
    return panel_size(problem.n, problem.n);
}

static inline bool large_cholesky(lane_problem problem, argument_list *io, workspace *work) {
    matrix a = take_panel(work, problem.n, problem.n);
    element_argument input = next_element_argument(io);
    hermitian_screening screened = {.finite = true};
    if (!load_plainly_hermitian(a, input, problem.triangle))
        screened = load_hermitian_triangle(a, input, problem.triangle, &work->stop);
    if (should_stop(&work->stop)) return false;
    finish_cholesky(io, a, screened, screened.finite && call_potrf(a), &work->stop);
    return true;
}

#endif
