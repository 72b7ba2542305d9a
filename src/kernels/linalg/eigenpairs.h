/* The last stages of eig, which bring eigenpairs from any source into their standard form. */
#ifndef LANEWISE_KERNELS_LINALG_EIGENPAIRS_H
#define LANEWISE_KERNELS_LINALG_EIGENPAIRS_H

#include "kernels/linalg/balance.h"
#include "kernels/linalg/phase.h"
#include "kernels/linalg/transfer.h"
#include "kernels/linalg/triangular_eigenvector.h"

/* Multiplies v by the balancing weights, and gives it unit length. Where both the matrix and the
 * eigenvalue are real, each of its parts is an eigenvector, and the larger one is kept. */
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

/* Makes the vectors of conjugate eigenvalues exactly conjugate. */
static inline void pair_eigenvectors(complex_matrix v, complex_vector w) {
    int n = w.re.length;
    for (int j = 0; j + 1 < n; j++) {
        complex_vector own = complex_column(v, j);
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

/* Takes the eigenpairs of the prepared matrix, of which the vectors have been through
 * normalize_eigenvector, and writes the outputs of eig. The values are in `keys`. Those of a real
 * matrix come in adjacent conjugates, with the positive imaginary part first. */
static inline void finish_eigenpairs(argument_list *outputs, preparation p, lane_mask converged,
                                     matrix keys, complex_matrix v, vector spare,
                                     stop_signal *stop) {
    complex_vector w = complex_vector_of(row(keys, KEY_REAL), row(keys, KEY_IMAGINARY));
    if (v.re.rows > 0) {
        undo_isolation(p.origin, v.re, v.im, stop);
        if (should_stop(stop)) return;
        for (int j = 0; j < keys.columns; j++) fix_phase(complex_column(v, j));
        if (ELEMENT_PARTS == 1) pair_eigenvectors(v, w);
    }
    sort_eigenvalues(keys, v, spare, stop);

    lane seal = report(next_argument(outputs), p.finite, converged, STATUS_NO_CONVERGENCE,
                       lane_of_int(STATUS_OK));
    for (int j = 0; j < keys.columns; j++)
        set_complex(w, j, complex_scale(get_complex(w, j), p.balanced_unit));
    store_values(next_argument(outputs), w.re, p.unit, seal);
    store_values(next_argument(outputs), w.im, p.unit, seal);
    complex_argument vectors = next_complex_argument(outputs);
    for (int i = 0; i < v.re.rows && !should_stop_at(i, stop); i++) {
        for (int j = 0; j < v.re.columns; j++) {
            write_real(vectors.re, i * v.re.columns + j, lane_add(real_entry(v.re, i, j), seal));
            write_real(vectors.im, i * v.re.columns + j, lane_add(real_entry(v.im, i, j), seal));
        }
    }
}

#endif
