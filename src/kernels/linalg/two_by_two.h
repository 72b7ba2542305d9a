/* The spectra of real 2 x 2 matrices, which are the shifts of the QR iterations. */
#ifndef LANEWISE_KERNELS_LINALG_TWO_BY_TWO_H
#define LANEWISE_KERNELS_LINALG_TWO_BY_TWO_H

#include "kernels/lanes/lane.h"

/* The eigenvalues are top + i imag and bottom - i imag. If they are real, each is the one nearer to
 * its own end of the diagonal; if not, top = bottom and imag > 0. */
typedef struct {
    lane top, bottom, imag;
    lane lead; /* (lead + i imag, c) is an eigenvector of the first */
} eigenvalue_pair;

/* Of [a b; c d]. With p = (a - d) / 2 they are d + z, where z^2 - 2 p z = b c. The larger root is
 * free of cancellation, and the other one is -b c over it. */
static inline eigenvalue_pair eigenvalues_2x2(lane a, lane b, lane c, lane d) {
    lane p = lane_times(0.5f, lane_sub(a, d)), bc = lane_mul(b, c);
    lane discriminant = lane_fma(p, p, bc);
    lane_mask conjugate = lane_is_negative(discriminant);
    lane root = lane_sqrt(lane_abs(discriminant));

    lane z = lane_add(p, lane_times_sign(root, p));
    lane offset = lane_div(bc, lane_select(lane_is_zero(z), lane_one(), z));
    lane middle = lane_add(d, p);
    eigenvalue_pair result = {lane_select(conjugate, middle, lane_add(a, offset)),
                              lane_select(conjugate, middle, lane_sub(d, offset)),
                              lane_keep(conjugate, root), lane_select(conjugate, p, z)};
    return result;
}

/* The singular value of B = [f g; 0 h] that is nearer to |h| in the squares: Wilkinson's shift for
 * B B^T. The sum and the difference of the two are the lengths of (|f| + |h|, g) and
 * (|f| - |h|, g), and their product is |f h|. g must not be negligible. */
static inline lane bottom_singular_value_2x2(lane f, lane g, lane h) {
    lane plus = lane_add(f, h), minus = lane_sub(f, h), gg = lane_square(g);
    lane twice_larger =
        lane_add(lane_sqrt(lane_fma(plus, plus, gg)), lane_sqrt(lane_fma(minus, minus, gg)));
    lane smaller = lane_div(lane_times(2, lane_abs(lane_mul(f, h))), twice_larger);
    lane_mask bottom_heavy = lane_less(lane_fma(f, f, gg), lane_square(h));
    return lane_select(bottom_heavy, lane_times(0.5f, twice_larger), smaller);
}

#endif
