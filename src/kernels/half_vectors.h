/* float16 to and from float32, a vector at a time, where the processor has instructions for that.
 * They round as scalars/half.h does; only the payload of a NaN may differ. */

#if (defined(TYPE_FLOAT16) || defined(TYPE_FLOAT32)) &&                                            \
    (defined(ISA_AVX512) || (defined(ISA_AVX2) && defined(__F16C__)))
#    define HAS_HALF_VECTORS
#    include <immintrin.h>

#    ifdef ISA_AVX512
typedef __m512 float_vector;

static inline float_vector load_float16(const uint16_t *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)from));
}

static inline void store_float16(uint16_t *to, float_vector x) {
    _mm256_storeu_si256((__m256i *)to, _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
#    else
typedef __m256 float_vector;

static inline float_vector load_float16(const uint16_t *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from));
}

static inline void store_float16(uint16_t *to, float_vector x) {
    _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
#    endif
#endif

/* Converts as many whole vectors as there are, if the processor can do so from that dtype to this
 * file's. Returns the number of elements done. */
static inline int64_t convert_vectors(lw_dtype from, scalar *result, const void *x, int64_t count) {
    enum { FLOATS = VECTOR_BYTES / sizeof(float) };
    int64_t done = 0;
#if defined(HAS_HALF_VECTORS) && defined(TYPE_FLOAT32)
    for (; from == LW_FLOAT16 && done + FLOATS <= count; done += FLOATS) {
        float_vector wide = load_float16((const uint16_t *)x + done);
        memcpy(result + done, &wide, sizeof wide);
    }
#elif defined(HAS_HALF_VECTORS) && defined(TYPE_FLOAT16)
    for (; from == LW_FLOAT32 && done + FLOATS <= count; done += FLOATS) {
        float_vector wide;
        memcpy(&wide, (const float *)x + done, sizeof wide);
        store_float16(result + done, wide);
    }
#else
    (void)from, (void)result, (void)x, (void)count;
#endif
    return done;
}
