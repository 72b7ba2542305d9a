/* eigh, by divide and conquer. */
#ifndef LANEWISE_KERNELS_LAPACK_EIGH_H
#define LANEWISE_KERNELS_LAPACK_EIGH_H

#include "kernels/lapack/panel.h"
#include "kernels/linalg/eigh.h"

/* The length of each work array of syevd or heevd. */
typedef struct {
    size_t elements, reals, integers;
} eigh_room;

static inline eigh_room eigh_room_for(lane_problem problem) {
    size_t n = problem.n, square = problem.with_vectors ? n * n : 0;
    size_t blocks = (WIDEST_BLOCK + 6) * (n + WIDEST_BLOCK + 1);
    if (ELEMENT_PARTS == 1) return (eigh_room){2 * square + blocks, 0, 5 * n + 3};
    return (eigh_room){square + blocks, 2 * square + 5 * n + 1, 5 * n + 3};
}

static inline size_t large_eigh_scratch_size(lane_problem problem) {
    eigh_room room = eigh_room_for(problem);
    return panel_size(problem.n, problem.n) + room_size(room.elements) +
           room_size(room.reals / ELEMENT_PARTS + 1) + room_size(room.integers) + (size_t)problem.n;
}

/* Replaces the lower triangle by the eigenvectors, if they are wanted. The values ascend. */
static inline bool call_heevd(lane_problem problem, matrix a, vector values, workspace *work) {
    eigh_room room = eigh_room_for(problem);
    const char *job = problem.with_vectors ? "V" : "N";
    void *elements = take_room(work, room.elements), *integers = take_room(work, room.integers);
    int element_count = (int)room.elements, integer_count = (int)room.integers, info;
    if (ELEMENT_PARTS == 1) {
        LAPACK(syevd, job, "L", &a.rows, PANEL(a), values.data, elements, &element_count, integers,
               &integer_count, &info, 1, 1);
    } else {
        void *reals = take_room(work, room.reals / ELEMENT_PARTS + 1);
        LAPACK(heevd, job, "L", &a.rows, PANEL(a), values.data, elements, &element_count, reals,
               &(int){(int)room.reals}, integers, &integer_count, &info, 1, 1);
    }
    return info == 0;
}

static inline bool large_eigh(lane_problem problem, argument_list *io, workspace *work) {
    matrix a = take_panel(work, problem.n, problem.n);
    vector values = take_vector(work, problem.n, 1);
    load_panel(a, next_element_argument(io));
    if (problem.triangle != TRIANGLE_BOTH)
        mirror_lower_triangle(problem.triangle == TRIANGLE_LOWER ? a : transposed(a));
    scaling scaled = screen_and_scale(a, WORKING_SIZE);
    lane status = status_where(take_hermitian_part(a), STATUS_NOT_HERMITIAN, STATUS_OK);
    if (should_stop(&work->stop) || !call_heevd(problem, a, values, work)) return false;

    lane seal = report(next_argument(io), scaled.finite, true, STATUS_OK, status);
    store_values(next_argument(io), values, scaled.unit, seal);
    if (!problem.with_vectors) return true;
    for (int j = 0; j < a.columns; j++) fix_phase(split(column(a, j)));
    store_panel(next_element_argument(io), a, seal);
    return true;
}

#endif
