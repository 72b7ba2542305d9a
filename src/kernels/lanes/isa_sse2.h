/* The native vector of SSE2, which every x86-64 has. */
#ifndef LANEWISE_KERNELS_LANES_ISA_SSE2_H
#define LANEWISE_KERNELS_LANES_ISA_SSE2_H

#include <emmintrin.h>

#include "kernels/lanes/real.h"

#define LANE_FMA_IS_FUSED 0

#ifdef REAL_IS_FLOAT
#    define NATIVE_WIDTH 4
#    define SSE(name) _mm_##name##_ps
typedef __m128 native, native_mask;
#else
#    define NATIVE_WIDTH 2
#    define SSE(name) _mm_##name##_pd
typedef __m128d native, native_mask;
#endif

static inline native native_of(real x) { return SSE(set1)(x); }
static inline native native_abs(native a) { return SSE(andnot)(native_of(-0.0f), a); }
static inline native native_binade(native a) { return SSE(and)(native_of(INFINITY), a); }
static inline native native_sqrt(native a) { return SSE(sqrt)(a); }
static inline native native_min(native a, native b) { return SSE(min)(a, b); }
static inline native native_max(native a, native b) { return SSE(max)(a, b); }
static inline native native_fma(native a, native b, native c) { return a * b + c; }
static inline native native_fnma(native a, native b, native c) { return c - a * b; }

static inline native_mask native_less(native a, native b) { return SSE(cmplt)(a, b); }
static inline native_mask native_at_most(native a, native b) { return SSE(cmple)(a, b); }
static inline native_mask native_equal(native a, native b) { return SSE(cmpeq)(a, b); }

static inline native native_select(native_mask m, native yes, native no) {
    return SSE(or)(SSE(and)(m, yes), SSE(andnot)(m, no));
}

static inline native_mask native_and(native_mask a, native_mask b) { return SSE(and)(a, b); }
static inline native_mask native_or(native_mask a, native_mask b) { return SSE(or)(a, b); }
static inline native_mask native_not(native_mask a) { return (native_mask) ~(__m128i)a; }
static inline bool native_any(native_mask a) { return SSE(movemask)(a) != 0; }

#endif
