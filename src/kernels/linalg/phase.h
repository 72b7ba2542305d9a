/* The convention that makes a unit vector unique: its anchor is real and positive. The anchor is
 * the first component whose modulus is within a factor 1 - sqrt(eps) of the largest, so that
 * rounding does not choose between components that ought to be equal. */
#ifndef LANEWISE_KERNELS_LINALG_PHASE_H
#define LANEWISE_KERNELS_LINALG_PHASE_H

#include "kernels/lanes/complex_lane.h"

#define ANCHOR_SHARE (1 - REAL_ROOT_EPSILON)

static inline lane fix_sign(vector x) {
    lane largest = lane_zero(), anchor = lane_zero();
    for (int i = 0; i < x.length; i++) largest = lane_max(largest, lane_abs(get_real(x, i)));
    lane enough = lane_times(ANCHOR_SHARE, largest);
    for (int i = x.length - 1; i >= 0; i--)
        anchor =
            lane_select(lane_at_most(enough, lane_abs(get_real(x, i))), get_real(x, i), anchor);

    lane factor = lane_times_sign(lane_one(), anchor);
    for (int i = 0; i < x.length; i++) set_real(x, i, lane_mul(get_real(x, i), factor));
    return factor;
}

/* Multiplies x by the number of modulus 1 that it needs, and returns that. A real vector is one
 * whose imaginary part is empty. */
static inline complex_lane fix_phase(complex_vector x) {
    int n = x.im.length;
    if (n == 0) return complex_of(fix_sign(x.re), lane_zero());

    lane largest = lane_zero(), place = lane_zero();
    for (int i = 0; i < n; i++) largest = lane_max(largest, complex_square(get_complex(x, i)));
    lane enough = lane_times(ANCHOR_SHARE * ANCHOR_SHARE, largest);
    complex_lane anchor = complex_of(lane_one(), lane_zero());
    for (int i = n - 1; i >= 0; i--) {
        lane_mask eligible = lane_at_most(enough, complex_square(get_complex(x, i)));
        anchor = complex_select(eligible, get_complex(x, i), anchor);
        place = lane_select(eligible, lane_of_int(i), place);
    }

    lane modulus = lane_sqrt(complex_square(anchor));
    complex_lane factor = complex_of(lane_div(anchor.re, modulus), lane_div(anchor.im, modulus));
    for (int i = 0; i < n; i++) {
        complex_lane turned = complex_mul(get_complex(x, i), complex_conj(factor));
        turned.im = lane_select(lane_equal(place, lane_of_int(i)), lane_zero(), turned.im);
        set_complex(x, i, turned);
    }
    return complex_conj(factor);
}

#endif
