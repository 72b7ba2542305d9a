/* The native vector of AVX-512 (F and DQ), whose masks live in the k registers. */
#ifndef LANEWISE_KERNELS_LANES_ISA_AVX512_H
#define LANEWISE_KERNELS_LANES_ISA_AVX512_H

#include <immintrin.h>

#include "kernels/lanes/real.h"

#define LANE_FMA_IS_FUSED 1

#ifdef REAL_IS_FLOAT
#    define NATIVE_WIDTH 16
#    define AVX(name) _mm512_##name##_ps
#    define COMPARE _mm512_cmp_ps_mask
#    define MASK(name) _k##name##_mask16
typedef __m512 native;
typedef __mmask16 native_mask;
#else
#    define NATIVE_WIDTH 8
#    define AVX(name) _mm512_##name##_pd
#    define COMPARE _mm512_cmp_pd_mask
#    define MASK(name) _k##name##_mask8
typedef __m512d native;
typedef __mmask8 native_mask;
#endif

static inline native native_of(real x) { return AVX(set1)(x); }
static inline native native_abs(native a) { return AVX(abs)(a); }
static inline native native_binade(native a) { return AVX(and)(native_of(INFINITY), a); }
static inline native native_sqrt(native a) { return AVX(sqrt)(a); }
static inline native native_min(native a, native b) { return AVX(min)(a, b); }
static inline native native_max(native a, native b) { return AVX(max)(a, b); }
static inline native native_fma(native a, native b, native c) { return AVX(fmadd)(a, b, c); }
static inline native native_fnma(native a, native b, native c) { return AVX(fnmadd)(a, b, c); }

static inline native_mask native_less(native a, native b) { return COMPARE(a, b, _CMP_LT_OQ); }
static inline native_mask native_at_most(native a, native b) { return COMPARE(a, b, _CMP_LE_OQ); }
static inline native_mask native_equal(native a, native b) { return COMPARE(a, b, _CMP_EQ_OQ); }

static inline native native_select(native_mask m, native yes, native no) {
    return AVX(mask_blend)(m, no, yes);
}

static inline native_mask native_and(native_mask a, native_mask b) { return MASK(and)(a, b); }
static inline native_mask native_or(native_mask a, native_mask b) { return MASK(or)(a, b); }
static inline native_mask native_not(native_mask a) { return MASK(not )(a); }
static inline bool native_any(native_mask a) { return a != 0; }

#endif
