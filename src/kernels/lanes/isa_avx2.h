/* The native vector of AVX2 with FMA. */
#ifndef LANEWISE_KERNELS_LANES_ISA_AVX2_H
#define LANEWISE_KERNELS_LANES_ISA_AVX2_H

#include <immintrin.h>

#include "kernels/lanes/real.h"

#define LANE_FMA_IS_FUSED 1

#ifdef REAL_IS_FLOAT
#    define NATIVE_WIDTH 8
#    define AVX(name) _mm256_##name##_ps
typedef __m256 native, native_mask;
#else
#    define NATIVE_WIDTH 4
#    define AVX(name) _mm256_##name##_pd
typedef __m256d native, native_mask;
#endif

static inline native native_of(real x) { return AVX(set1)(x); }
static inline native native_abs(native a) { return AVX(andnot)(native_of(-0.0f), a); }
static inline native native_binade(native a) { return AVX(and)(native_of(INFINITY), a); }
static inline native native_sqrt(native a) { return AVX(sqrt)(a); }
static inline native native_min(native a, native b) { return AVX(min)(a, b); }
static inline native native_max(native a, native b) { return AVX(max)(a, b); }
static inline native native_fma(native a, native b, native c) { return AVX(fmadd)(a, b, c); }
static inline native native_fnma(native a, native b, native c) { return AVX(fnmadd)(a, b, c); }

static inline native_mask native_less(native a, native b) { return AVX(cmp)(a, b, _CMP_LT_OQ); }
static inline native_mask native_at_most(native a, native b) { return AVX(cmp)(a, b, _CMP_LE_OQ); }
static inline native_mask native_equal(native a, native b) { return AVX(cmp)(a, b, _CMP_EQ_OQ); }

static inline native native_select(native_mask m, native yes, native no) {
    return AVX(blendv)(no, yes, m);
}

static inline native_mask native_and(native_mask a, native_mask b) { return AVX(and)(a, b); }
static inline native_mask native_or(native_mask a, native_mask b) { return AVX(or)(a, b); }
static inline native_mask native_not(native_mask a) { return (native_mask) ~(__m256i)a; }
static inline bool native_any(native_mask a) { return AVX(movemask)(a) != 0; }

#endif
