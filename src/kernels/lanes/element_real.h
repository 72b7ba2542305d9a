/* The element vocabulary for real matrices. Each comment gives the meaning for any element. */
#ifndef LANEWISE_KERNELS_LANES_ELEMENT_REAL_H
#define LANEWISE_KERNELS_LANES_ELEMENT_REAL_H

#include "kernels/lanes/complex_lane.h"

/* The lanes in an element: 1 if real, 2 if complex. */
#define ELEMENT_PARTS 1

typedef lane element;
typedef argument element_argument;

static inline element element_of(lane a) { return a; }
static inline element element_of_complex(complex_lane a) { return a.re; }
static inline complex_lane element_as_complex(element a) { return complex_of(a, lane_zero()); }
static inline lane element_real(element a) { return a; }
static inline element element_conj(element a) { return a; }

static inline element element_add(element a, element b) { return lane_add(a, b); }
static inline element element_sub(element a, element b) { return lane_sub(a, b); }
static inline element element_mul(element a, element b) { return lane_mul(a, b); }
static inline element element_scale(element a, lane factor) { return lane_mul(a, factor); }
static inline element element_div(element a, lane divisor) { return lane_div(a, divisor); }

/* a / b, at any scale; and 1 / a, where |a|^2 neither overflows nor underflows. */
static inline element element_quotient(element a, element b) { return lane_div(a, b); }
static inline element element_reciprocal(element a) { return lane_reciprocal(a); }

/* c + a b and c - a b; and the same for a real factor. */
static inline element element_fma(element a, element b, element c) { return lane_fma(a, b, c); }
static inline element element_fnma(element a, element b, element c) { return lane_fnma(a, b, c); }
static inline element element_add_scaled(element a, lane b, element c) { return lane_fma(a, b, c); }
static inline element element_sub_scaled(element a, lane b, element c) {
    return lane_fnma(a, b, c);
}

/* |a|^2, and sum + |a|^2. */
static inline lane element_square(element a) { return lane_square(a); }
static inline lane element_add_square(element a, lane sum) { return lane_fma(a, a, sum); }

/* The magnitude of the larger part; and |a|, at any scale. */
static inline lane element_size(element a) { return lane_abs(a); }
static inline lane element_abs(element a) { return lane_abs(a); }

static inline element element_unify_nan(element a) { return lane_unify_nan(a); }
static inline lane_mask element_is_finite(element a) { return lane_is_finite(a); }

static inline lane_mask element_is_real(element a) {
    (void)a;
    return mask_all();
}

static inline element element_select(lane_mask m, element yes, element no) {
    return lane_select(m, yes, no);
}

static inline element get(vector x, int i) { return get_real(x, i); }
static inline void set(vector x, int i, element value) { set_real(x, i, value); }

static inline element_argument next_element_argument(argument_list *io) {
    return next_argument(io);
}
static inline element read_element(element_argument a, int e) { return read_real(a, e); }
static inline void write_element(element_argument a, int e, element x) { write_real(a, e, x); }

/* The two parts of a vector of elements. The second is empty if they are real. */
static inline complex_vector split(vector x) { return complex_vector_of(x, head(x, 0)); }

#endif
