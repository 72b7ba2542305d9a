/* Eigenvalues and eigenvectors from a complex Schur form. real_schur.h has the same two functions,
 * and says what they do. */
#ifndef LANEWISE_KERNELS_LINALG_COMPLEX_SCHUR_H
#define LANEWISE_KERNELS_LINALG_COMPLEX_SCHUR_H

#include "kernels/linalg/eigenpairs.h"
#include "kernels/linalg/schur_form.h"
#include "kernels/linalg/triangular_eigenvector.h"

static inline size_t schur_eigenpairs_scratch_size(int n, int vector_rows) {
    (void)n, (void)vector_rows;
    return 0;
}

static inline complex_matrix schur_eigenpairs(complex_vector w, matrix t, matrix z, vector weights,
                                              complex_vector x, workspace *work) {
    complex_matrix v = split_matrix(block(t, 0, 0, z.rows, t.columns));
    for (int j = 0; j < t.rows; j++) set_complex(w, j, entry(t, j, j));
    for (int j = z.rows - 1; j >= 0 && !should_stop(&work->stop); j--) {
        triangular_eigenvector(x, v, w, j);
        for (int i = 0; i < z.rows; i++) {
            element sum = element_mul(entry(z, i, 0), get_complex(x, 0));
            for (int k = 1; k <= j; k++) sum = element_fma(entry(z, i, k), get_complex(x, k), sum);
            set_entry(t, i, j, sum);
        }
        normalize_eigenvector(complex_column(v, j), weights, mask_none());
    }
    return v;
}

#endif
