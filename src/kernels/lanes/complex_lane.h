/* Complex numbers as split parts. Real matrices need them too, for their eigenvectors. Unless it
 * says so, nothing here guards against overflow or underflow: the kernels scale first. */
#ifndef LANEWISE_KERNELS_LANES_COMPLEX_LANE_H
#define LANEWISE_KERNELS_LANES_COMPLEX_LANE_H

#include "kernels/lanes/view.h"

typedef struct {
    lane re, im;
} complex_lane;

static inline complex_lane complex_of(lane re, lane im) {
    complex_lane z = {re, im};
    return z;
}

static inline complex_lane complex_conj(complex_lane a) { return complex_of(a.re, lane_neg(a.im)); }

static inline complex_lane complex_add(complex_lane a, complex_lane b) {
    return complex_of(lane_add(a.re, b.re), lane_add(a.im, b.im));
}

static inline complex_lane complex_sub(complex_lane a, complex_lane b) {
    return complex_of(lane_sub(a.re, b.re), lane_sub(a.im, b.im));
}

static inline complex_lane complex_scale(complex_lane a, lane factor) {
    return complex_of(lane_mul(a.re, factor), lane_mul(a.im, factor));
}

/* c + a b, for a real b and for a complex one. */
static inline complex_lane complex_add_scaled(complex_lane a, lane b, complex_lane c) {
    return complex_of(lane_fma(a.re, b, c.re), lane_fma(a.im, b, c.im));
}

static inline complex_lane complex_fma(complex_lane a, complex_lane b, complex_lane c) {
    return complex_of(lane_fnma(a.im, b.im, lane_fma(a.re, b.re, c.re)),
                      lane_fma(a.im, b.re, lane_fma(a.re, b.im, c.im)));
}

static inline complex_lane complex_mul(complex_lane a, complex_lane b) {
    return complex_of(lane_fnma(a.im, b.im, lane_mul(a.re, b.re)),
                      lane_fma(a.im, b.re, lane_mul(a.re, b.im)));
}

/* The squared modulus. */
static inline lane complex_square(complex_lane a) {
    return lane_fma(a.im, a.im, lane_square(a.re));
}

/* The larger part: within a factor of sqrt(2) of the modulus, and safe at any scale. */
static inline lane complex_size(complex_lane a) { return lane_max(lane_abs(a.re), lane_abs(a.im)); }

static inline complex_lane complex_reciprocal(complex_lane a) {
    return complex_scale(complex_conj(a), lane_reciprocal(complex_square(a)));
}

static inline complex_lane complex_select(lane_mask m, complex_lane yes, complex_lane no) {
    return complex_of(lane_select(m, yes.re, no.re), lane_select(m, yes.im, no.im));
}

/* A power of two that brings the larger part of `a` near to 1, or as near as a normal number can.
 */
static inline lane complex_leveller(complex_lane a) {
    return lane_reciprocal(lane_clamp(lane_binade(complex_size(a)), REAL_TINY, 1 / REAL_TINY));
}

/* |a| and a / b, safe at any scale. Dividing by a real number rounds as it does among reals. */
static inline lane complex_abs(complex_lane a) {
    lane level = complex_leveller(a);
    return lane_div(lane_sqrt(complex_square(complex_scale(a, level))), level);
}

/* Smith's method: with r = b.im / b.re, it is (a.re + r a.im, a.im - r a.re) / (b.re + r b.im).
 * Both are turned by a right angle first if |r| > 1. They are halved if those sums might overflow,
 * and lifted clear of underflow if there is room. */
static inline complex_lane complex_quotient(complex_lane a, complex_lane b) {
    lane_mask steep = lane_less(lane_abs(b.re), lane_abs(b.im));
    a = complex_select(steep, complex_of(a.im, lane_neg(a.re)), a);
    b = complex_select(steep, complex_of(b.im, lane_neg(b.re)), b);
    lane ratio = lane_div(b.im, b.re), size = lane_max(complex_size(a), complex_size(b));
    lane factor = lane_select(lane_less(lane_of(REAL_MAX / 2), size), lane_of(0.5f), lane_one());
    factor = lane_select(lane_less(size, lane_of(REAL_LARGE)), lane_of(1 / REAL_EPSILON), factor);
    a = complex_scale(a, factor);
    b = complex_scale(b, factor);
    lane divisor = lane_fma(ratio, b.im, b.re);
    return complex_of(lane_div(lane_fma(ratio, a.im, a.re), divisor),
                      lane_div(lane_fnma(ratio, a.re, a.im), divisor));
}

typedef struct {
    argument re, im;
} complex_argument;

static inline complex_argument next_complex_argument(argument_list *io) {
    complex_argument result;
    result.re = next_argument(io);
    result.im = next_argument(io);
    return result;
}

typedef struct {
    vector re, im;
} complex_vector;

typedef struct {
    matrix re, im;
} complex_matrix;

static inline complex_vector complex_vector_of(vector re, vector im) {
    complex_vector result = {re, im};
    return result;
}

static inline complex_lane get_complex(complex_vector x, int i) {
    return complex_of(get_real(x.re, i), get_real(x.im, i));
}

static inline void set_complex(complex_vector x, int i, complex_lane value) {
    set_real(x.re, i, value.re);
    set_real(x.im, i, value.im);
}

static inline complex_vector complex_column(complex_matrix a, int j) {
    return complex_vector_of(column(a.re, j), column(a.im, j));
}

static inline complex_vector complex_row(complex_matrix a, int i) {
    return complex_vector_of(row(a.re, i), row(a.im, i));
}

#endif
