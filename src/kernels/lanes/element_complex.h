/* The element vocabulary for complex matrices. element_real.h says what each word means. */
#ifndef LANEWISE_KERNELS_LANES_ELEMENT_COMPLEX_H
#define LANEWISE_KERNELS_LANES_ELEMENT_COMPLEX_H

#include "kernels/lanes/complex_lane.h"

#define ELEMENT_PARTS 2

typedef complex_lane element;
typedef complex_argument element_argument;

static inline element element_of(lane a) { return complex_of(a, lane_zero()); }
static inline element element_of_complex(complex_lane a) { return a; }
static inline complex_lane element_as_complex(element a) { return a; }
static inline lane element_real(element a) { return a.re; }
static inline element element_conj(element a) { return complex_conj(a); }

static inline element element_add(element a, element b) { return complex_add(a, b); }
static inline element element_sub(element a, element b) { return complex_sub(a, b); }
static inline element element_mul(element a, element b) { return complex_mul(a, b); }
static inline element element_scale(element a, lane factor) { return complex_scale(a, factor); }

static inline element element_div(element a, lane divisor) {
    return complex_of(lane_div(a.re, divisor), lane_div(a.im, divisor));
}

static inline element element_quotient(element a, element b) { return complex_quotient(a, b); }
static inline element element_reciprocal(element a) { return complex_reciprocal(a); }

static inline element element_fma(element a, element b, element c) { return complex_fma(a, b, c); }

static inline element element_fnma(element a, element b, element c) {
    return complex_of(lane_fma(a.im, b.im, lane_fnma(a.re, b.re, c.re)),
                      lane_fnma(a.im, b.re, lane_fnma(a.re, b.im, c.im)));
}

static inline element element_add_scaled(element a, lane b, element c) {
    return complex_add_scaled(a, b, c);
}

static inline element element_sub_scaled(element a, lane b, element c) {
    return complex_of(lane_fnma(a.re, b, c.re), lane_fnma(a.im, b, c.im));
}

static inline lane element_square(element a) { return complex_square(a); }

static inline lane element_add_square(element a, lane sum) {
    return lane_fma(a.im, a.im, lane_fma(a.re, a.re, sum));
}

static inline lane element_size(element a) { return complex_size(a); }
static inline lane element_abs(element a) { return complex_abs(a); }

static inline element element_unify_nan(element a) {
    return complex_of(lane_unify_nan(a.re), lane_unify_nan(a.im));
}

static inline lane_mask element_is_finite(element a) {
    return mask_and(lane_is_finite(a.re), lane_is_finite(a.im));
}

static inline lane_mask element_is_real(element a) { return lane_is_zero(a.im); }

static inline element element_select(lane_mask m, element yes, element no) {
    return complex_select(m, yes, no);
}

static inline complex_vector split(vector x) {
    vector imaginary = {lanes_past(x.data, 1), x.length, x.stride};
    return complex_vector_of(x, imaginary);
}

static inline element get(vector x, int i) { return get_complex(split(x), i); }
static inline void set(vector x, int i, element value) { set_complex(split(x), i, value); }

static inline element_argument next_element_argument(argument_list *io) {
    return next_complex_argument(io);
}

static inline element read_element(element_argument a, int e) {
    return complex_of(read_real(a.re, e), read_real(a.im, e));
}

static inline void write_element(element_argument a, int e, element x) {
    write_real(a.re, e, x.re);
    write_real(a.im, e, x.im);
}

#endif
