/* Eigenvalues and eigenvectors from a real block triangular form. The 2 x 2 blocks lie in different
 * places in each problem, so one complex rotation G for each block first makes the matrix
 * triangular. After that, every problem takes the same steps. */
#ifndef LANEWISE_KERNELS_LINALG_REAL_SCHUR_H
#define LANEWISE_KERNELS_LINALG_REAL_SCHUR_H

#include "kernels/linalg/eigenpairs.h"
#include "kernels/linalg/triangular_eigenvector.h"
#include "kernels/linalg/two_by_two.h"

/* G = [cosine, -sine; sine, conj(cosine)] acts on rows k and k + 1. */
typedef struct {
    complex_vector cosines;
    vector sines;
} block_rotations;

/* Reads the eigenvalues off h. Of two conjugates, the one with the positive imaginary part is
 * first. Unless g is empty, sets the first column of each rotation to an eigenvector of its
 * block. */
static inline void solve_blocks(complex_vector w, block_rotations g, matrix h) {
    for (int k = 0; k < h.rows; k++)
        set_complex(w, k, complex_of(real_entry(h, k, k), lane_zero()));
    for (int k = 0; k + 1 < h.rows; k++) {
        lane lower = real_entry(h, k + 1, k);
        lane_mask here = mask_not(lane_is_zero(lower));
        eigenvalue_pair pair = eigenvalues_2x2(real_entry(h, k, k), real_entry(h, k, k + 1), lower,
                                               real_entry(h, k + 1, k + 1));
        complex_lane first = complex_of(pair.top, pair.imag);
        complex_lane second = complex_of(pair.bottom, lane_neg(pair.imag));
        set_complex(w, k, complex_select(here, first, get_complex(w, k)));
        set_complex(w, k + 1, complex_select(here, second, get_complex(w, k + 1)));
        if (g.sines.length == 0) continue;

        complex_lane lead =
            complex_of(lane_select(here, pair.lead, lane_one()), lane_keep(here, pair.imag));
        lane inverse = lane_reciprocal(lane_sqrt(lane_fma(lower, lower, complex_square(lead))));
        set_complex(g.cosines, k, complex_scale(lead, inverse));
        set_real(g.sines, k, lane_mul(lower, inverse));
    }
}

/* (x[i], y[j]) <- (c x[i] + s y[j], conj(c) y[j] - s x[i]) */
static inline void rotate_entries(complex_vector x, int i, complex_vector y, int j, complex_lane c,
                                  lane s) {
    complex_lane first = get_complex(x, i), second = get_complex(y, j);
    set_complex(x, i, complex_fma(c, first, complex_scale(second, s)));
    set_complex(y, j, complex_fma(complex_conj(c), second, complex_scale(first, lane_neg(s))));
}

/* t <- G^H t G, where t starts out as its real part. Only what is above the diagonal is of use
 * after. */
static inline void triangularize_blocks(complex_matrix t, block_rotations g) {
    int n = t.re.rows;
    for (int j = 0; j < n; j++)
        for (int i = 0; i <= j + 1 && i < n; i++) set_real_entry(t.im, i, j, lane_zero());

    for (int k = 0; k + 1 < n; k++) {
        complex_lane c = get_complex(g.cosines, k);
        lane s = get_real(g.sines, k);
        for (int j = k; j < n; j++)
            rotate_entries(complex_row(t, k), j, complex_row(t, k + 1), j, complex_conj(c), s);
        for (int i = 0; i <= k; i++)
            rotate_entries(complex_column(t, k), i, complex_column(t, k + 1), i, c, s);
    }
}

/* v <- z G x, where x is zero past x[j]. */
static inline void transform_back(complex_vector v, matrix z, block_rotations g, complex_vector x,
                                  int j) {
    int last = j + 1 < z.columns ? j + 1 : j;
    if (last > j) set_complex(x, last, complex_of(lane_zero(), lane_zero()));
    for (int k = 0; k < last; k++)
        rotate_entries(x, k, x, k + 1, get_complex(g.cosines, k), lane_neg(get_real(g.sines, k)));

    for (int i = 0; i < z.rows; i++) {
        complex_lane sum = complex_scale(get_complex(x, 0), real_entry(z, i, 0));
        for (int k = 1; k <= last; k++)
            sum = complex_add_scaled(get_complex(x, k), real_entry(z, i, k), sum);
        set_complex(v, i, sum);
    }
}

static inline size_t schur_eigenpairs_scratch_size(int n, int vector_rows) {
    return matrix_size(vector_rows, n) + 3 * (size_t)vector_rows;
}

/* Sets w to the eigenvalues of t, and returns the normalised eigenvectors of W z t z^T W^-1, unless
 * z has no rows. They take the place of t. x is room for one of them. */
static inline complex_matrix schur_eigenpairs(complex_vector w, matrix t, matrix z, vector weights,
                                              complex_vector x, workspace *work) {
    complex_matrix v = {block(t, 0, 0, z.rows, t.columns), take_matrix(work, z.rows, t.columns, 1)};
    block_rotations g;
    g.cosines.re = take_vector(work, z.rows, 1);
    g.cosines.im = take_vector(work, z.rows, 1);
    g.sines = take_vector(work, z.rows, 1);
    solve_blocks(w, g, t);
    triangularize_blocks(v, g);
    /* Vector j needs no column past j, so the vectors replace the matrix from the right. */
    for (int j = z.rows - 1; j >= 0 && !should_stop(&work->stop); j--) {
        triangular_eigenvector(x, v, w, j);
        transform_back(complex_column(v, j), z, g, x, j);
        normalize_eigenvector(complex_column(v, j), weights, lane_is_zero(get_real(w.im, j)));
    }
    return v;
}

#endif
