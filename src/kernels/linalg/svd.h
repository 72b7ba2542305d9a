/* The singular value decomposition. A wide matrix is decomposed as its transpose. Both bases are
 * products of reflectors and rotations, and so they are complete whatever the rank. */
#ifndef LANEWISE_KERNELS_LINALG_SVD_H
#define LANEWISE_KERNELS_LINALG_SVD_H

#include "kernels/linalg/bidiagonal.h"
#include "kernels/linalg/phase.h"
#include "kernels/linalg/scaling.h"
#include "kernels/linalg/sort.h"
#include "kernels/linalg/transfer.h"

/* The tall matrix is long_side x short_side, and has `basis` left vectors. */
typedef struct {
    int long_side, short_side, basis;
} svd_shape;

static inline svd_shape svd_shape_of(lane_problem problem) {
    svd_shape shape;
    shape.long_side = problem.m < problem.n ? problem.n : problem.m;
    shape.short_side = problem.m < problem.n ? problem.m : problem.n;
    shape.basis =
        problem.with_vectors && problem.full_matrices ? shape.long_side : shape.short_side;
    return shape;
}

static inline size_t svd_scratch_size(lane_problem problem) {
    svd_shape shape = svd_shape_of(problem);
    size_t elements = matrix_size(shape.long_side, shape.basis) +
                      matrix_size(problem.with_vectors ? shape.short_side : 0, shape.short_side);
    return elements * ELEMENT_PARTS + 2 * (size_t)shape.short_side;
}

typedef struct {
    argument status, values;
    element_argument u, vh;
} svd_outputs;

static inline svd_outputs next_svd_outputs(argument_list *io) {
    svd_outputs out;
    out.status = next_argument(io);
    out.values = next_argument(io);
    out.u = next_element_argument(io);
    out.vh = next_element_argument(io);
    return out;
}

/* Makes the values positive and descending, in the decomposition u diag(d) v^H. */
static inline void order_singular_values(vector d, matrix u, matrix v, stop_signal *stop) {
    for (int k = 0; k < d.length; k++) {
        scale(column(v, k), lane_times_sign(lane_one(), get_real(d, k)));
        set_real(d, k, lane_neg(lane_abs(get_real(d, k))));
    }
    sort_columns(as_row(d), parts_of(u), parts_of(v), stop);
    for (int k = 0; k < d.length; k++) set_real(d, k, lane_neg(get_real(d, k)));
}

/* Stores the vectors of a = u s v^H, with the phases that v asks for. */
static inline void store_singular_vectors(svd_outputs out, matrix u, matrix v, lane seal,
                                          stop_signal *stop) {
    for (int k = 0; k < v.columns && !should_stop_at(k, stop); k++) {
        element phase = element_of_complex(fix_phase(split(column(v, k))));
        if (k < u.columns) multiply(column(u, k), phase);
        conjugate_vector(column(v, k));
    }
    store_matrix(out.u, u, seal, stop);
    store_matrix(out.vh, transposed(v), seal, stop);
}

/* a[m][n] -> status, real s[k]; with vectors, u[m][k or m], vh[k or n][n] */
static inline void svd(lane_problem problem, argument_list *io, workspace *work) {
    element_argument input = next_element_argument(io);
    svd_outputs out = next_svd_outputs(io);
    svd_shape shape = svd_shape_of(problem);
    int n = shape.short_side;
    bool wide = problem.m < problem.n;
    stop_signal *stop = &work->stop;
    matrix u = take_matrix(work, shape.long_side, shape.basis, ELEMENT_PARTS);
    matrix v = take_matrix(work, problem.with_vectors ? n : 0, n, ELEMENT_PARTS);
    vector d = take_vector(work, n, 1), e = take_vector(work, n, 1);

    matrix a = block(u, 0, 0, u.rows, n);
    load_matrix(wide ? transposed(a) : a, input, stop);
    if (should_stop(stop)) return;
    for (int k = 0; wide && k < n; k++) conjugate_vector(column(a, k));
    scaling scaled = screen_and_scale(a, WORKING_SIZE);

    bidiagonalize(a, d, e, stop);
    if (problem.with_vectors) {
        expand_subdiagonal_reflectors(v, transposed(a), stop);
        expand_reflectors(u, n, stop);
    } else {
        u = no_rows(u);
    }
    lane_mask converged = diagonalize_bidiagonal(problem, d, e, u, v, stop);
    if (should_stop(stop)) return;
    order_singular_values(d, u, v, stop);

    lane seal =
        report(out.status, scaled.finite, converged, STATUS_NO_CONVERGENCE, lane_of_int(STATUS_OK));
    store_values(out.values, d, scaled.unit, seal);
    if (problem.with_vectors) store_singular_vectors(out, wide ? v : u, wide ? u : v, seal, stop);
}

#endif
