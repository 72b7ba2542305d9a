/* Eigenvectors of a complex upper triangular matrix, by back-substitution. */
#ifndef LANEWISE_KERNELS_LINALG_TRIANGULAR_EIGENVECTOR_H
#define LANEWISE_KERNELS_LINALG_TRIANGULAR_EIGENVECTOR_H

#include "kernels/lanes/complex_lane.h"

/* No component gets larger than this, so that its product with an entry is far from overflow. */
#define GROWTH_LIMIT (1 / REAL_EPSILON)

/* Sets x[0..j] to the eigenvector for w[j] of the matrix that has w on its diagonal and t above it.
 * The size of its largest component is between 1/2 and 2 GROWTH_LIMIT. */
static inline void triangular_eigenvector(complex_vector x, complex_matrix t, complex_vector w,
                                          int j) {
    complex_lane value = get_complex(w, j);
    /* An eigenvalue that is nearer than this is moved away, which is within its rounding error. */
    lane nearest = lane_max(lane_times(REAL_EPSILON, complex_size(value)), lane_of(REAL_ROOT_TINY));

    for (int i = 0; i < j; i++) set_complex(x, i, get_complex(complex_column(t, j), i));
    set_complex(x, j, complex_of(lane_one(), lane_zero()));

    /* Above row k, x holds the sums t[i][k + 1..j] x[k + 1..j]. */
    for (int k = j - 1; k >= 0; k--) {
        complex_lane gap = complex_sub(value, get_complex(w, k));
        gap = complex_select(lane_less(complex_size(gap), nearest),
                             complex_of(nearest, lane_zero()), gap);
        lane size = complex_size(get_complex(x, k));
        lane_mask too_large = lane_less(lane_times(GROWTH_LIMIT, complex_size(gap)), size);
        if (RARELY(mask_any(too_large))) {
            lane shrink = lane_select(too_large, lane_div(complex_size(gap), size), lane_one());
            for (int i = 0; i <= j; i++)
                set_complex(x, i, complex_scale(get_complex(x, i), shrink));
        }

        complex_lane component = complex_mul(get_complex(x, k), complex_reciprocal(gap));
        set_complex(x, k, component);
        complex_vector above = complex_column(t, k);
        for (int i = k - 1; i >= 0; i--)
            set_complex(x, i, complex_fma(get_complex(above, i), component, get_complex(x, i)));
    }
}

#endif
