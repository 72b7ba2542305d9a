/* Copying the elements below a pivot to the front of a list and the others to the back, in any
 * order, for int32 and int64. No branch depends on the data. */
#if defined(ISA_AVX2) || defined(ISA_AVX512)
#    include <immintrin.h>
#endif

#if defined(ISA_AVX512)
#    ifdef TYPE_INT64
#        define AVX512(name, suffix) _mm512_##name##_epi64##suffix
#    else
#        define AVX512(name, suffix) _mm512_##name##_epi32##suffix
#    endif

/* Stores `count` elements, at most a vector, from `low` up or from `high` down. */
static inline int split_some(scalar *low, scalar *high, const scalar *from, int count,
                             scalar pivot) {
    unsigned present = (1U << count) - 1;
    __m512i x = AVX512(maskz_loadu, )(present, from);
    unsigned is_below = AVX512(mask_cmplt, _mask)(present, x, AVX512(set1, )(pivot));
    int below = __builtin_popcount(is_below);
    AVX512(mask_storeu, )(low, present, AVX512(mask_compress, )(x, is_below, x));
    AVX512(mask_storeu, )
    (high - count + below, present >> below, AVX512(mask_compress, )(x, ~is_below, x));
    return below;
}

static int64_t partition(scalar *to, const scalar *from, int64_t count, scalar pivot) {
    enum { STEP = VECTOR_BYTES / sizeof(scalar) };
    int64_t below = 0, done = 0;
    for (; done + STEP <= count; done += STEP)
        below += split_some(to + below, to + count - done + below, from + done, STEP, pivot);
    return below + split_some(to + below, to + count - done + below, from + done,
                              (int)(count - done), pivot);
}

#else
#    ifdef ISA_AVX2
/* Puts those of four elements that are below the pivot first, and stores all four at both ends. */
static inline int split_four(scalar *low, scalar *high, const scalar *from, scalar pivot) {
    static const int32_t orders[16][4] = {{0, 1, 2, 3}, {0, 1, 2, 3}, {1, 0, 2, 3}, {0, 1, 2, 3},
                                          {2, 0, 1, 3}, {0, 2, 1, 3}, {1, 2, 0, 3}, {0, 1, 2, 3},
                                          {3, 0, 1, 2}, {0, 3, 1, 2}, {1, 3, 0, 2}, {0, 1, 3, 2},
                                          {2, 3, 0, 1}, {0, 2, 3, 1}, {1, 2, 3, 0}, {0, 1, 2, 3}};
    typedef scalar four __attribute__((vector_size(4 * sizeof(scalar)), aligned(4), may_alias));
    four x = *(const four *)from;
#        ifdef TYPE_INT64
    int is_below = _mm256_movemask_pd((__m256d)(x < pivot));
    four halves =
        2 * (four)_mm256_cvtepi32_epi64(_mm_loadu_si128((const __m128i *)orders[is_below]));
    x = (four)_mm256_permutevar8x32_epi32((__m256i)x, (__m256i)(halves | (halves + 1) << 32));
#        else
    int is_below = _mm_movemask_ps((__m128)(x < pivot));
    x = (four)_mm_permutevar_ps((__m128)x, _mm_loadu_si128((const __m128i *)orders[is_below]));
#        endif
    *(four *)low = *(four *)(high - 4) = x;
    return __builtin_popcount((unsigned)is_below);
}
#    endif

/* Each element is stored at both ends of the gap, and one end then moves past it. */
static int64_t partition(scalar *to, const scalar *from, int64_t count, scalar pivot) {
    int64_t below = 0, done = 0;
#    ifdef ISA_AVX2
    for (; done + 8 <= count; done += 4)
        below += split_four(to + below, to + count - done + below, from + done, pivot);
#    endif
    for (; done < count; done++) {
        scalar x = from[done];
        to[below] = to[count - 1 - done + below] = x;
        below += x < pivot;
    }
    return below;
}
#endif
