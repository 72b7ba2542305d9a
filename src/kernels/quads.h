/* A vector as a row of quads: 16-byte parts that are loaded, stored and shuffled separately.
 * Processors do this far faster than shuffles across a whole vector. */
#ifndef LANEWISE_KERNELS_QUADS_H
#define LANEWISE_KERNELS_QUADS_H

#include <stdint.h>
#include <string.h>

#include "kernels/vector_size.h"

enum { QUAD_BYTES = 16, QUAD_COUNT = VECTOR_BYTES / QUAD_BYTES };

typedef float quads __attribute__((vector_size(VECTOR_BYTES)));

/* Quad q is at `offset` bytes past items[q * step]. */
static inline quads quads_load(char *const *items, int64_t step, int64_t offset);
static inline void quads_store(char *const *items, int64_t step, int64_t offset, quads v);

#if defined(ISA_AVX512)
#    include <immintrin.h>

#    define PICK(p, q, r, t)                                                                       \
        p, q, r, t, (p) + 4, (q) + 4, (r) + 4, (t) + 4, (p) + 8, (q) + 8, (r) + 8, (t) + 8,        \
            (p) + 12, (q) + 12, (r) + 12, (t) + 12

static inline quads quads_load(char *const *items, int64_t step, int64_t offset) {
    __m512 v = _mm512_castps128_ps512(_mm_loadu_ps((float *)(items[0] + offset)));
    v = _mm512_insertf32x4(v, _mm_loadu_ps((float *)(items[step] + offset)), 1);
    v = _mm512_insertf32x4(v, _mm_loadu_ps((float *)(items[2 * step] + offset)), 2);
    return _mm512_insertf32x4(v, _mm_loadu_ps((float *)(items[3 * step] + offset)), 3);
}

static inline void quads_store(char *const *items, int64_t step, int64_t offset, quads v) {
    _mm_storeu_ps((float *)(items[0] + offset), _mm512_castps512_ps128(v));
    _mm_storeu_ps((float *)(items[step] + offset), _mm512_extractf32x4_ps(v, 1));
    _mm_storeu_ps((float *)(items[2 * step] + offset), _mm512_extractf32x4_ps(v, 2));
    _mm_storeu_ps((float *)(items[3 * step] + offset), _mm512_extractf32x4_ps(v, 3));
}

#elif defined(ISA_AVX2)
#    include <immintrin.h>

#    define PICK(p, q, r, t) p, q, r, t, (p) + 4, (q) + 4, (r) + 4, (t) + 4

static inline quads quads_load(char *const *items, int64_t step, int64_t offset) {
    __m256 v = _mm256_castps128_ps256(_mm_loadu_ps((float *)(items[0] + offset)));
    return _mm256_insertf128_ps(v, _mm_loadu_ps((float *)(items[step] + offset)), 1);
}

static inline void quads_store(char *const *items, int64_t step, int64_t offset, quads v) {
    _mm_storeu_ps((float *)(items[0] + offset), _mm256_castps256_ps128(v));
    _mm_storeu_ps((float *)(items[step] + offset), _mm256_extractf128_ps(v, 1));
}

#else

#    define PICK(p, q, r, t) p, q, r, t

static inline quads quads_load(char *const *items, int64_t step, int64_t offset) {
    (void)step;
    quads v;
    memcpy(&v, items[0] + offset, sizeof v);
    return v;
}

static inline void quads_store(char *const *items, int64_t step, int64_t offset, quads v) {
    (void)step;
    memcpy(items[0] + offset, &v, sizeof v);
}

#endif

/* In each quad, picks four of a's words (0 to 3) and b's (B + 0 to B + 3). */
enum { B = VECTOR_BYTES / 4 };
#ifdef __clang__
#    define SHUFFLE(a, b, p, q, r, t) __builtin_shufflevector(a, b, PICK(p, q, r, t))
#else
typedef int32_t quad_indices __attribute__((vector_size(VECTOR_BYTES)));
#    define SHUFFLE(a, b, p, q, r, t) __builtin_shuffle(a, b, (quad_indices){PICK(p, q, r, t)})
#endif

/* Both transposes act on each quad position separately. */
static inline void quads_transpose64(quads v[2]) {
    quads low = SHUFFLE(v[0], v[1], 0, 1, B, B + 1), high = SHUFFLE(v[0], v[1], 2, 3, B + 2, B + 3);
    v[0] = low;
    v[1] = high;
}

static inline void quads_transpose32(quads v[4]) {
    quads low[2], high[2];
    for (int64_t i = 0; i < 2; i++) {
        low[i] = SHUFFLE(v[2 * i], v[2 * i + 1], 0, B, 1, B + 1);
        high[i] = SHUFFLE(v[2 * i], v[2 * i + 1], 2, B + 2, 3, B + 3);
    }
    quads_transpose64(low);
    quads_transpose64(high);
    v[0] = low[0];
    v[1] = low[1];
    v[2] = high[0];
    v[3] = high[1];
}

#endif
