/* The element vocabulary: an `element` is one matrix entry of each problem in a group. A text that
 * is written over it, conjugates included, serves real and complex matrices alike. */
#ifndef LANEWISE_KERNELS_LANES_ELEMENT_H
#define LANEWISE_KERNELS_LANES_ELEMENT_H

#if defined(TYPE_COMPLEX64) || defined(TYPE_COMPLEX128)
#    include "kernels/lanes/element_complex.h"
#else
#    include "kernels/lanes/element_real.h"
#endif

static inline element element_zero(void) { return element_of(lane_zero()); }
static inline element element_one(void) { return element_of(lane_one()); }

static inline element entry(matrix a, int i, int j) { return get(column(a, j), i); }
static inline void set_entry(matrix a, int i, int j, element value) { set(column(a, j), i, value); }

static inline void clear(vector x) {
    for (int i = 0; i < x.length; i++) set(x, i, element_zero());
}

static inline void scale(vector x, lane factor) {
    for (int i = 0; i < x.length; i++) set(x, i, element_scale(get(x, i), factor));
}

static inline void multiply(vector x, element factor) {
    for (int i = 0; i < x.length; i++) set(x, i, element_mul(get(x, i), factor));
}

#endif
