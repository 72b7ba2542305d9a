/* Eigenvalues and eigenvectors of real square matrices. */
#ifndef LANEWISE_KERNELS_LINALG_EIG_H
#define LANEWISE_KERNELS_LINALG_EIG_H

#include "kernels/lanes/element.h"
#if ELEMENT_PARTS == 2
static inline size_t eig_scratch_size(lane_problem problem) { return (size_t)problem.n; }
/* a[n][n] -> status, complex w[n]; with vectors, complex v[n][n] */
static inline void eig(lane_problem problem, argument_list *io, workspace *work) {
    (void)problem, (void)io, (void)work;
}
#else
#    include "kernels/linalg/balance.h"
#    include "kernels/linalg/francis.h"
#    include "kernels/linalg/hessenberg.h"
#    include "kernels/linalg/phase.h"
#    include "kernels/linalg/real_schur.h"
#    include "kernels/linalg/scaling.h"
#    include "kernels/linalg/transfer.h"

/* Multiplies v by the balancing weights, and gives it unit length. Where its eigenvalue is real,
 * each of its parts is an eigenvector, and the larger one is kept. */
static inline void normalize_eigenvector(complex_vector v, vector weights, lane_mask is_real) {
    int n = weights.length;
    complex_lane largest = complex_of(lane_zero(), lane_zero());
    for (int i = 0; i < n; i++) {
        lane weight = lane_times(1 / GROWTH_LIMIT, get_real(weights, i));
        complex_lane component = complex_scale(get_complex(v, i), weight);
        set_complex(v, i, component);
        largest.re = lane_max(largest.re, lane_abs(component.re));
        largest.im = lane_max(largest.im, lane_abs(component.im));
    }

    lane_mask take_imaginary = mask_and(is_real, lane_less(largest.re, largest.im));
    lane inverse =
        lane_reciprocal(lane_max(lane_binade(complex_size(largest)), lane_of(REAL_TINY)));
    lane squares = lane_zero();
    for (int i = 0; i < n; i++) {
        complex_lane component = complex_scale(get_complex(v, i), inverse);
        component.re = lane_select(take_imaginary, component.im, component.re);
        component.im = lane_select(is_real, lane_zero(), component.im);
        set_complex(v, i, component);
        squares = lane_add(squares, complex_square(component));
    }

    inverse = lane_reciprocal(lane_sqrt(squares));
    for (int i = 0; i < n; i++) set_complex(v, i, complex_scale(get_complex(v, i), inverse));
}

/* Gives each vector its phase, and makes those of conjugate eigenvalues exactly conjugate. */
static inline void pair_eigenvectors(complex_matrix v, complex_vector w) {
    int n = w.re.length;
    for (int j = n - 1; j >= 0; j--) {
        complex_vector own = complex_column(v, j);
        fix_phase(own);
        if (j + 1 == n) continue;
        lane_mask first_of_pair = lane_is_positive(get_real(w.im, j));
        for (int i = 0; i < n; i++) {
            complex_lane mirrored = complex_conj(get_complex(complex_column(v, j + 1), i));
            set_complex(own, i, complex_select(first_of_pair, mirrored, get_complex(own, i)));
        }
    }
}

/* The rows of the matrix by which eigenvalues are sorted. */
enum { KEY_CLUSTER, KEY_IMAGINARY, KEY_REAL, KEY_COUNT };

/* Sorts by real part, then by imaginary part. Real parts that are linked by gaps of at most 32 n
 * eps max |w| form a cluster and count as equal, so that rounding does not decide the order. */
static inline void sort_eigenvalues(matrix keys, complex_matrix v, vector sorted,
                                    stop_signal *stop) {
    int n = keys.columns;
    complex_vector w = complex_vector_of(row(keys, KEY_REAL), row(keys, KEY_IMAGINARY));
    vector clusters = row(keys, KEY_CLUSTER);
    lane largest = lane_zero();
    for (int j = 0; j < n; j++) {
        largest = lane_max(largest, complex_square(get_complex(w, j)));
        set_real(sorted, j, get_real(w.re, j));
    }
    lane widest_gap = lane_times(32 * REAL_EPSILON * (real)n, lane_sqrt(largest));
    sort_columns(as_row(sorted), no_rows(keys), no_rows(keys), stop);

    /* A cluster is named by its least member. */
    for (int j = 0; j < n; j++) set_real(clusters, j, get_real(sorted, 0));
    for (int k = 1; k < n && !should_stop_at(k - 1, stop); k++) {
        lane member = get_real(sorted, k);
        lane_mask is_least = lane_less(widest_gap, lane_sub(member, get_real(sorted, k - 1)));
        for (int j = 0; j < n; j++) {
            lane_mask reached = mask_and(is_least, lane_at_most(member, get_real(w.re, j)));
            set_real(clusters, j, lane_select(reached, member, get_real(clusters, j)));
        }
    }
    sort_columns(keys, v.re, v.im, stop);
}

static inline size_t eig_scratch_size(lane_problem problem) {
    int n = problem.n, vector_rows = problem.with_vectors ? n : 0;
    return matrix_size(n, n) + 2 * matrix_size(vector_rows, n) + matrix_size(KEY_COUNT, n) +
           matrix_size(HYMAN_PARTS, n) + 2 * (size_t)n + 3 * (size_t)vector_rows;
}

/* a[n][n] -> status, complex w[n]; with vectors, complex v[n][n] */
static inline void eig(lane_problem problem, argument_list *io, workspace *work) {
    argument input = next_argument(io);
    argument status = next_argument(io);
    complex_argument values = next_complex_argument(io);
    complex_argument vectors = next_complex_argument(io);
    int n = problem.n, vector_rows = problem.with_vectors ? n : 0;
    stop_signal *stop = &work->stop;
    matrix h = take_matrix(work, n, n, 1), z = take_matrix(work, vector_rows, n, 1);
    complex_matrix v = {block(h, 0, 0, vector_rows, n), take_matrix(work, vector_rows, n, 1)};
    matrix keys = take_matrix(work, KEY_COUNT, n, 1);
    complex_vector w = complex_vector_of(row(keys, KEY_REAL), row(keys, KEY_IMAGINARY));
    vector origin = take_vector(work, n, 1), weights = take_vector(work, n, 1);
    matrix room = take_matrix(work, HYMAN_PARTS, n, 1);
    vector spare = row(room, 0);
    block_rotations g;
    g.cosines.re = take_vector(work, vector_rows, 1);
    g.cosines.im = take_vector(work, vector_rows, 1);
    g.sines = take_vector(work, vector_rows, 1);
    complex_vector x = complex_vector_of(spare, row(room, 1));

    /* Balancing may need the smallest entries, so it works at the top of the range. */
    load_matrix(h, input, stop);
    if (should_stop(stop)) return;
    scaling scaled = screen_and_scale(h, problem.balance ? REAL_LARGE : WORKING_SIZE);
    isolate_eigenvalues(h, origin, stop);
    for (int i = 0; i < n; i++) set_real(weights, i, lane_one());
    lane balanced_unit = lane_one();
    if (problem.balance) {
        balance(h, weights, stop);
        if (should_stop(stop)) return;
        balanced_unit = screen_and_scale(h, WORKING_SIZE).unit;
    }

    reduce_to_hessenberg(h, z, spare, stop);
    if (should_stop(stop)) return;
    lane_mask converged = iterate_francis(problem, h, z, room, stop);
    if (should_stop(stop)) return;
    solve_blocks(w, g, h);

    if (problem.with_vectors) {
        /* Vector j needs no column past j, so the vectors replace the matrix from the right. */
        triangularize_blocks(v, g);
        for (int j = n - 1; j >= 0 && !should_stop(stop); j--) {
            triangular_eigenvector(x, v, w, j);
            transform_back(complex_column(v, j), z, g, x, j);
            normalize_eigenvector(complex_column(v, j), weights, lane_is_zero(get_real(w.im, j)));
        }
        undo_isolation(origin, v.re, v.im, stop);
        if (should_stop(stop)) return;
        pair_eigenvectors(v, w);
    }
    sort_eigenvalues(keys, v, spare, stop);

    lane seal =
        report(status, scaled.finite, converged, STATUS_NO_CONVERGENCE, lane_of_int(STATUS_OK));
    scale(w.re, balanced_unit);
    scale(w.im, balanced_unit);
    store_values(values.re, w.re, scaled.unit, seal);
    store_values(values.im, w.im, scaled.unit, seal);
    store_matrix(vectors.re, v.re, seal, stop);
    store_matrix(vectors.im, v.im, seal, stop);
}

#endif
#endif
