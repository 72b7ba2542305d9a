/* svd, by divide and conquer. LAPACK too is faster on the transpose of a wide matrix. */
#ifndef LANEWISE_KERNELS_LAPACK_SVD_H
#define LANEWISE_KERNELS_LAPACK_SVD_H

#include "kernels/lapack/panel.h"
#include "kernels/linalg/svd.h"

/* The elements in each work array of gesdd. Only the complex routine has the one of reals. */
typedef struct {
    size_t elements, for_reals, for_integers;
} svd_room;

static inline svd_room svd_room_for(lane_problem problem) {
    svd_shape shape = svd_shape_of(problem);
    size_t m = shape.long_side, n = shape.short_side, columns = problem.with_vectors ? n : 0;
    size_t block_width = shape.basis < WIDEST_BLOCK ? shape.basis : WIDEST_BLOCK;
    size_t blocks = block_width * (m + n + WIDEST_BLOCK + 1) + 10 * n;
    if (ELEMENT_PARTS == 1) return (svd_room){4 * n * columns + blocks, 0, 8 * n};
    return (svd_room){n * columns + blocks, (m + 2 * n) * columns + 4 * n, 8 * n};
}

static inline size_t large_svd_scratch_size(lane_problem problem) {
    svd_shape shape = svd_shape_of(problem);
    svd_room room = svd_room_for(problem);
    int m = shape.long_side, n = shape.short_side;
    return panel_size(m, n) + panel_size(m, problem.with_vectors ? shape.basis : 0) +
           panel_size(n, problem.with_vectors ? n : 0) + (size_t)n + room_size(room.elements) +
           room_size(room.for_reals) + room_size(room.for_integers);
}

static inline bool call_gesdd(lane_problem problem, matrix a, vector values, matrix u, matrix vh,
                              workspace *work) {
    svd_room room = svd_room_for(problem);
    const char *job = !problem.with_vectors ? "N" : problem.full_matrices ? "A" : "S";
    void *elements = take_room(work, room.elements), *reals = take_room(work, room.for_reals);
    int *integers = take_room(work, room.for_integers), length = (int)room.elements, info;
    if (ELEMENT_PARTS == 1)
        LAPACK(real_gesdd, job, &a.rows, &a.columns, PANEL(a), values.data, PANEL(u), PANEL(vh),
               elements, &length, integers, &info, 1);
    else
        LAPACK(gesdd, job, &a.rows, &a.columns, PANEL(a), values.data, PANEL(u), PANEL(vh),
               elements, &length, reals, integers, &info, 1);
    return info == 0;
}

static inline void conjugate_panel(matrix a) {
    for (int j = 0; j < a.columns; j++) conjugate_vector(column(a, j));
}

static inline bool large_svd(lane_problem problem, argument_list *io, workspace *work) {
    svd_shape shape = svd_shape_of(problem);
    int m = shape.long_side, n = shape.short_side;
    bool wide = problem.m < problem.n;
    matrix a = take_panel(work, m, n);
    matrix u = take_panel(work, m, problem.with_vectors ? shape.basis : 0);
    matrix vh = take_panel(work, n, problem.with_vectors ? n : 0), v = transposed(vh);
    vector values = take_vector(work, n, 1);

    if (wide) {
        load_matrix(transposed(a), next_element_argument(io), &work->stop);
        conjugate_panel(a);
    } else {
        load_panel(a, next_element_argument(io));
    }
    if (should_stop(&work->stop)) return false;
    scaling scaled = screen_and_scale(a, WORKING_SIZE);
    if (!call_gesdd(problem, a, values, u, vh, work)) return false;

    svd_outputs out = next_svd_outputs(io);
    lane seal = report(out.status, scaled.finite, true, STATUS_OK, STATUS_OK);
    store_values(out.values, values, scaled.unit, seal);
    if (!problem.with_vectors) return true;
    conjugate_panel(vh);
    store_singular_vectors(out, wide ? v : u, wide ? u : v, seal, &work->stop);
    return true;
}

#endif
