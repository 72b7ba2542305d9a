/* hessenberg and schur. */
#ifndef LANEWISE_KERNELS_LAPACK_SCHUR_H
#define LANEWISE_KERNELS_LAPACK_SCHUR_H

#include "kernels/lapack/panel.h"
#include "kernels/linalg/schur.h"

/* The elements of work that let gehrd, hseqr and trevc3 use their largest blocks. */
static inline size_t schur_room(int n) {
    return (2 * WIDEST_BLOCK + 4) * ((size_t)n + WIDEST_BLOCK);
}

/* Replaces a by H, and sets q, if it has any columns, so that a = q H q^H. It leaves the scratch
 * free again. */
static inline void call_gehrd(matrix a, matrix q, workspace work) {
    int n = a.rows, first = 1, length = (int)schur_room(n), info;
    void *taus = take_room(&work, n), *elements = take_room(&work, schur_room(n));
    LAPACK(gehrd, &n, &first, &n, PANEL(a), taus, elements, &length, &info);
    for (int j = 0; j + 1 < n; j++) {
        for (int i = j + 2; i < n && q.columns > 0; i++) set_entry(q, i, j, entry(a, i, j));
        clear(tail(column(a, j), j + 2));
    }
    if (q.columns > 0 && !should_stop(&work.stop))
        LAPACK(unghr, &n, &first, &n, PANEL(q), taus, elements, &length, &info);
}

static inline size_t large_hessenberg_scratch_size(lane_problem problem) {
    int n = problem.n;
    return panel_size(n, n) + panel_size(n, problem.with_vectors ? n : 0) + room_size(n) +
           room_size(schur_room(n));
}

static inline bool large_hessenberg(lane_problem problem, argument_list *io, workspace *work) {
    int n = problem.n;
    matrix h = take_panel(work, n, n), q = take_panel(work, n, problem.with_vectors ? n : 0);
    load_panel(h, next_element_argument(io));
    scaling scaled = screen_and_scale(h, WORKING_SIZE);
    call_gehrd(h, q, *work);
    if (should_stop(&work->stop)) return false;
    lane seal = report(next_argument(io), scaled.finite, true, STATUS_OK, STATUS_OK);
    store_scaled_matrix(next_element_argument(io), h, scaled.unit, seal, &work->stop);
    store_panel(next_element_argument(io), q, seal);
    return true;
}

static inline bool call_hseqr(matrix t, matrix z, workspace *work) {
    int n = t.rows, first = 1, length = (int)schur_room(n), info;
    real *values = take_vector(work, n, 2).data, *elements = take_room(work, schur_room(n));
    if (ELEMENT_PARTS == 1)
        LAPACK(real_hseqr, "S", "V", &n, &first, &n, PANEL(t), values, values + n, PANEL(z),
               elements, &length, &info, 1, 1);
    else
        LAPACK(hseqr, "S", "V", &n, &first, &n, PANEL(t), values, PANEL(z), elements, &length,
               &info, 1, 1);
    return info == 0;
}

static inline size_t large_schur_scratch_size(lane_problem problem) {
    int n = problem.n;
    return 2 * panel_size(n, n) + 4 * (size_t)n + room_size(n) + room_size(schur_room(n));
}

static inline bool large_schur(lane_problem problem, argument_list *io, workspace *work) {
    int n = problem.n;
    matrix t = take_panel(work, n, n), z = take_panel(work, n, n);
    load_panel(t, next_element_argument(io));
    preparation prepared = prepare_eigenproblem(t, false, work);
    call_gehrd(t, z, *work);
    if (should_stop(&work->stop) || !call_hseqr(t, z, work)) return false;
    finish_schur(io, prepared, true, t, z, &work->stop);
    return true;
}

#endif
