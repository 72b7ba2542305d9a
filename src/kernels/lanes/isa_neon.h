/* The native vector of NEON on AArch64. */
#ifndef LANEWISE_KERNELS_LANES_ISA_NEON_H
#define LANEWISE_KERNELS_LANES_ISA_NEON_H

#include <arm_neon.h>

#include "kernels/lanes/real.h"

#define LANE_FMA_IS_FUSED 1

#ifdef REAL_IS_FLOAT
#    define NATIVE_WIDTH 4
#    define NEON(name) v##name##q_f32
#    define BROADCAST vdupq_n_f32
typedef float32x4_t native;
typedef uint32x4_t native_mask;
#else
#    define NATIVE_WIDTH 2
#    define NEON(name) v##name##q_f64
#    define BROADCAST vdupq_n_f64
typedef float64x2_t native;
typedef uint64x2_t native_mask;
#endif

static inline native native_of(real x) { return BROADCAST(x); }
static inline native native_abs(native a) { return NEON(abs)(a); }
static inline native native_sqrt(native a) { return NEON(sqrt)(a); }
static inline native native_min(native a, native b) { return NEON(min)(a, b); }
static inline native native_max(native a, native b) { return NEON(max)(a, b); }
static inline native native_fma(native a, native b, native c) { return NEON(fma)(c, a, b); }
static inline native native_fnma(native a, native b, native c) { return NEON(fms)(c, a, b); }

static inline native native_binade(native a) {
    return (native)((native_mask)a & (native_mask)native_of(INFINITY));
}

static inline native_mask native_less(native a, native b) { return NEON(clt)(a, b); }
static inline native_mask native_at_most(native a, native b) { return NEON(cle)(a, b); }
static inline native_mask native_equal(native a, native b) { return NEON(ceq)(a, b); }

static inline native native_select(native_mask m, native yes, native no) {
    return NEON(bsl)(m, yes, no);
}

static inline native_mask native_and(native_mask a, native_mask b) { return a & b; }
static inline native_mask native_or(native_mask a, native_mask b) { return a | b; }
static inline native_mask native_not(native_mask a) { return ~a; }
static inline bool native_any(native_mask a) { return vmaxvq_u32((uint32x4_t)a) != 0; }

#endif
