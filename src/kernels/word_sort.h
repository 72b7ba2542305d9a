/* The inner loops of sorting 64-bit words that are all different. */
#if defined(ISA_AVX2) || defined(ISA_AVX512)
#    define HAS_PARTITION
#    include <immintrin.h>
#endif

typedef uint64_t word_vector __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
enum { WIDTH = VECTOR_BYTES / 8 };

static word_span span_of(const uint64_t *words, int64_t count) {
    uint64_t low = words[0], high = words[0], descents = 0;
    for (int64_t i = 1; i < count; i++) {
        low = words[i] < low ? words[i] : low;
        high = words[i] > high ? words[i] : high;
        descents += words[i] < words[i - 1];
    }
    return (word_span){low, high, descents == 0};
}

/* A word's place is the number of smaller ones. Counting those needs no branch. */
static inline __attribute__((always_inline)) void place_by_rank(uint64_t *to, const uint64_t *from,
                                                                int64_t count, int room) {
    uint64_t own[FEW_WORDS], places[FEW_WORDS];
    word_vector ranks[FEW_WORDS / WIDTH];
    for (int i = 0; i < room; i++) own[i] = i < count ? from[i] : 0;
    for (int v = 0; v < room / WIDTH; v++) ranks[v] = (word_vector){0};
    for (int64_t j = 0; j < count; j++)
        for (int v = 0; v < room / WIDTH; v++)
            ranks[v] -= (word_vector)(from[j] < ((word_vector *)own)[v]);
    for (int v = 0; v < room / WIDTH; v++) ((word_vector *)places)[v] = ranks[v];
    for (int64_t i = 0; i < count; i++) to[places[i]] = own[i];
}

static void sort_few(uint64_t *to, const uint64_t *from, int64_t count) {
    switch ((count + 7) / 8) {
    case 0: break;
    case 1: place_by_rank(to, from, count, 8); break;
    case 2: place_by_rank(to, from, count, 16); break;
    case 3: place_by_rank(to, from, count, 24); break;
    default: place_by_rank(to, from, count, FEW_WORDS); break;
    }
}

#ifdef HAS_PARTITION
/* Stores one vector's words below the pivot from `low` on and the others up to `high`, and counts
 * the former. It may spoil a vector's worth of the gap at each end. */
static inline int64_t split_vector(uint64_t *low, uint64_t *high, const uint64_t *from,
                                   uint64_t pivot) {
#    ifdef ISA_AVX512
    __m512i words = _mm512_loadu_si512(from);
    __mmask8 is_below = _mm512_cmplt_epu64_mask(words, _mm512_set1_epi64((int64_t)pivot));
    int below = __builtin_popcount(is_below);
    _mm512_storeu_si512(low, _mm512_mask_compress_epi64(words, is_below, words));
    _mm512_mask_storeu_epi64(high - WIDTH + below, (__mmask8)(0xFF >> below),
                             _mm512_mask_compress_epi64(words, (__mmask8)~is_below, words));
#    else
    /* For each set of lanes, an order of the 32-bit halves that puts those lanes first. */
#        define ORDER(a, b, c, d)                                                                  \
            {                                                                                      \
                2 * (a), 2 * (a) + 1, 2 * (b), 2 * (b) + 1, 2 * (c), 2 * (c) + 1, 2 * (d),         \
                    2 * (d) + 1                                                                    \
            }
    static const int32_t orders[16][8] = {
        ORDER(0, 1, 2, 3), ORDER(0, 1, 2, 3), ORDER(1, 0, 2, 3), ORDER(0, 1, 2, 3),
        ORDER(2, 0, 1, 3), ORDER(0, 2, 1, 3), ORDER(1, 2, 0, 3), ORDER(0, 1, 2, 3),
        ORDER(3, 0, 1, 2), ORDER(0, 3, 1, 2), ORDER(1, 3, 0, 2), ORDER(0, 1, 3, 2),
        ORDER(2, 3, 0, 1), ORDER(0, 2, 3, 1), ORDER(1, 2, 3, 0), ORDER(0, 1, 2, 3)};
    word_vector words = *(const word_vector *)from;
    unsigned is_below = (unsigned)_mm256_movemask_pd((__m256d)(words < pivot));
    int below = __builtin_popcount(is_below);
    __m256i order = _mm256_loadu_si256((const __m256i *)orders[is_below]);
    words = (word_vector)_mm256_permutevar8x32_epi32((__m256i)words, order);
    *(word_vector *)low = *(word_vector *)(high - WIDTH) = words;
#    endif
    return below;
}

static int64_t partition(uint64_t *to, const uint64_t *from, int64_t count, uint64_t pivot) {
    int64_t below = 0, done = 0;
    for (; done < count % WIDTH; done++) {
        uint64_t word = from[done];
        to[below] = to[count - 1 - done + below] = word;
        below += word < pivot;
    }
    for (; done < count; done += WIDTH)
        below += split_vector(to + below, to + count - done + below, from + done, pivot);
    return below;
}
#endif
