/* Reduction of a square matrix to upper Hessenberg form. */
#ifndef LANEWISE_KERNELS_LINALG_HESSENBERG_H
#define LANEWISE_KERNELS_LINALG_HESSENBERG_H

#include "kernels/linalg/reflector.h"

/* Replaces a by H, and sets q, unless it has no rows, so that a = q H q^H. */
static inline void reduce_to_hessenberg(matrix a, matrix q, vector spare, stop_signal *stop) {
    int n = a.rows;
    for (int k = 0; k + 1 < n && !should_stop(stop); k++) {
        vector reflector = tail(column(a, k), k + 1);
        set_real(spare, k, make_reflector(reflector));
        reflect_from_left(reflector, corner(a, k + 1, k + 1));
        reflect_from_right(corner(a, 0, k + 1), reflector);
    }
    expand_subdiagonal_reflectors(q, a, stop);
    for (int k = 0; k + 1 < n && !should_stop_at(k, stop); k++) {
        set_entry(a, k + 1, k, element_of(get_real(spare, k)));
        clear(tail(column(a, k), k + 2));
    }
}

static inline size_t hessenberg_scratch_size(lane_problem problem) {
    return (size_t)problem.n;
} /* PLACEHOLDER */
static inline void hessenberg(lane_problem problem, argument_list *io, workspace *work) {
    (void)problem, (void)io, (void)work;
}

#endif
