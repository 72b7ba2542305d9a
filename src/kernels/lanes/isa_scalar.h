/* Lanes of width 1: any CPU, and one thread of a GPU. This is also the definition of each
 * primitive, which the vector instruction sets match bit for bit but for the fusing of lane_fma. */
#ifndef LANEWISE_KERNELS_LANES_ISA_SCALAR_H
#define LANEWISE_KERNELS_LANES_ISA_SCALAR_H

#include "kernels/lanes/real.h"

#define LANE_WIDTH 1

typedef real lane;
typedef bool lane_mask;

static inline lane lane_of(real x) { return x; }
static inline lane lane_load(const SCRATCH_SPACE real *from) { return *from; }
static inline void lane_store(SCRATCH_SPACE real *to, lane a) { *to = a; }

static inline lane lane_add(lane a, lane b) { return a + b; }
static inline lane lane_sub(lane a, lane b) { return a - b; }
static inline lane lane_mul(lane a, lane b) { return a * b; }
static inline lane lane_div(lane a, lane b) { return a / b; }
static inline lane lane_neg(lane a) { return -a; }
static inline lane lane_abs(lane a) { return REAL_FUNCTION(fabs)(a); }
static inline lane lane_sqrt(lane a) { return REAL_FUNCTION(sqrt)(a); }

/* c + a b and c - a b. */
#ifdef SCALAR_FMA_IS_FAST
#    define LANE_FMA_IS_FUSED 1
static inline lane lane_fma(lane a, lane b, lane c) { return REAL_FUNCTION(fma)(a, b, c); }
static inline lane lane_fnma(lane a, lane b, lane c) { return REAL_FUNCTION(fma)(-a, b, c); }
#else
#    define LANE_FMA_IS_FUSED 0
static inline lane lane_fma(lane a, lane b, lane c) { return a * b + c; }
static inline lane lane_fnma(lane a, lane b, lane c) { return c - a * b; }
#endif

/* Either operand may come back if they are equal, or if one is NaN. */
static inline lane lane_min(lane a, lane b) { return a < b ? a : b; }
static inline lane lane_max(lane a, lane b) { return a > b ? a : b; }

/* The exponent field alone: the largest power of two up to |a|, or 0 if `a` is subnormal. */
static inline lane lane_binade(lane a) {
    union {
        real value;
        real_bits bits;
    } number = {a}, exponent_field = {INFINITY};
    number.bits &= exponent_field.bits;
    return number.value;
}

/* All false for NaN. */
static inline lane_mask lane_less(lane a, lane b) { return a < b; }
static inline lane_mask lane_at_most(lane a, lane b) { return a <= b; }
static inline lane_mask lane_equal(lane a, lane b) { return a == b; }

static inline lane lane_select(lane_mask m, lane yes, lane no) { return m ? yes : no; }

static inline lane_mask mask_and(lane_mask a, lane_mask b) { return a && b; }
static inline lane_mask mask_or(lane_mask a, lane_mask b) { return a || b; }
static inline lane_mask mask_not(lane_mask a) { return !a; }
static inline bool mask_any(lane_mask a) { return a; }

#endif
