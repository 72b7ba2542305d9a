/* qr. */
#ifndef LANEWISE_KERNELS_LAPACK_QR_H
#define LANEWISE_KERNELS_LAPACK_QR_H

#include "kernels/lapack/panel.h"
#include "kernels/linalg/qr.h"

static inline size_t qr_room(lane_problem problem) {
    return (size_t)qr_width(problem) * (problem.m < WIDEST_BLOCK ? problem.m : WIDEST_BLOCK);
}

static inline size_t large_qr_scratch_size(lane_problem problem) {
    return panel_size(problem.m, qr_width(problem)) + 2 * (size_t)problem.n + room_size(problem.n) +
           room_size(qr_room(problem));
}

static inline bool large_qr(lane_problem problem, argument_list *io, workspace *work) {
    int m = problem.m, n = problem.n, k = qr_inner_size(problem), steps = m < n ? m : n;
    int length = (int)qr_room(problem), info;
    stop_signal *stop = &work->stop;
    matrix room = take_panel(work, m, qr_width(problem));
    matrix a = block(room, 0, 0, m, n), q = block(room, 0, 0, m, k);
    vector units = take_vector(work, n, 1), diagonal = take_vector(work, steps, 1);
    void *taus = take_room(work, steps), *elements = take_room(work, qr_room(problem));

    load_panel(a, next_element_argument(io));
    bool finite = screen_and_scale_columns(a, units, stop);
    if (should_stop(stop)) return false;
    LAPACK(geqrf, &m, &n, PANEL(a), taus, elements, &length, &info);
    for (int j = 0; j < steps; j++) set_real(diagonal, j, element_real(entry(a, j, j)));
    lane seal = report(next_argument(io), finite, true, STATUS_OK, STATUS_OK);
    store_r_factor(next_element_argument(io), k, a, diagonal, units, seal, stop);
    if (!problem.with_vectors || should_stop(stop)) return true;
    LAPACK(ungqr, &m, &k, &steps, PANEL(q), taus, elements, &length, &info);
    store_panel(next_element_argument(io), q, seal);
    return true;
}

#endif
