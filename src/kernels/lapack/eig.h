/* eig. The lane text's own balancing comes first, since it spans a wider range than LAPACK's. */
#ifndef LANEWISE_KERNELS_LAPACK_EIG_H
#define LANEWISE_KERNELS_LAPACK_EIG_H

#include "kernels/lapack/schur.h"
#include "kernels/linalg/eigenpairs.h"

static inline size_t large_eig_scratch_size(lane_problem problem) {
    int n = problem.n;
    return panel_size(n, n) + panel_size(n, problem.with_vectors ? n : 0) +
           matrix_size(KEY_COUNT, n) + 7 * (size_t)n + room_size(schur_room(n)) + room_size(n);
}

/* Sets w, and the columns of v if it has any. geevx, unlike geev, can permute without scaling. */
static inline bool call_geevx(matrix a, complex_vector w, matrix v, workspace *work) {
    int n = a.rows, length = (int)schur_room(n), low, high, info;
    const char *job = v.columns > 0 ? "V" : "N";
    real *values = take_vector(work, n, 2).data, *permutation = take_vector(work, n, 1).data;
    real *elements = take_room(work, schur_room(n)), norm;
    void *spare = take_room(work, n); /* also stands in for what is not asked for */
    if (ELEMENT_PARTS == 1)
        LAPACK(real_geevx, "P", "N", job, "N", &n, PANEL(a), values, values + n, spare, &n,
               PANEL(v), &low, &high, permutation, &norm, spare, spare, elements, &length, spare,
               &info, 1, 1, 1, 1);
    else
        LAPACK(geevx, "P", "N", job, "N", &n, PANEL(a), values, spare, &n, PANEL(v), &low, &high,
               permutation, &norm, spare, spare, elements, &length, spare, &info, 1, 1, 1, 1);
    for (int j = 0; j < n; j++) {
        const real *value = values + (ptrdiff_t)j * ELEMENT_PARTS;
        set_complex(w, j, complex_of(value[0], value[ELEMENT_PARTS == 1 ? n : 1]));
    }
    return info == 0;
}

/* For a real matrix, LAPACK packs the parts of a conjugate pair's first vector into two columns. */
static inline complex_matrix unpack_vectors(matrix packed, complex_vector w, matrix spare) {
    if (ELEMENT_PARTS == 2) return split_matrix(packed);
    complex_matrix v = {packed, block(spare, 0, 0, packed.rows, packed.columns)};
    for (int j = 0; j < packed.columns; j++) {
        lane side = get_real(w.im, j);
        for (int i = 0; i < packed.rows; i++) {
            complex_lane x = complex_of(real_entry(packed, i, j), 0);
            if (side > 0) x.im = real_entry(packed, i, j + 1);
            if (side < 0) x = complex_conj(get_complex(complex_column(v, j - 1), i));
            set_complex(complex_column(v, j), i, x);
        }
    }
    return v;
}

static inline bool large_eig(lane_problem problem, argument_list *io, workspace *work) {
    int n = problem.n;
    stop_signal *stop = &work->stop;
    matrix a = take_panel(work, n, n), packed = take_panel(work, n, problem.with_vectors ? n : 0);
    matrix keys = take_matrix(work, KEY_COUNT, n, 1);
    complex_vector w = complex_vector_of(row(keys, KEY_REAL), row(keys, KEY_IMAGINARY));

    load_panel(a, next_element_argument(io));
    preparation prepared = prepare_eigenproblem(a, problem.balance, work);
    if (should_stop(stop) || !call_geevx(a, w, packed, work)) return false;

    complex_matrix v = unpack_vectors(packed, w, a);
    for (int j = 0; j < packed.columns; j++)
        normalize_eigenvector(complex_column(v, j), prepared.weights, false);
    if (!problem.with_vectors) v.re = v.im = no_rows(a);
    finish_eigenpairs(io, prepared, true, keys, v, take_vector(work, n, 1), stop);
    return true;
}

#endif
