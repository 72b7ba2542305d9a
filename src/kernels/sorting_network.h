/* Sorting up to eight AVX-512 vectors of keys in registers, by Batcher's bitonic network. In this
 * form every comparison puts the smaller key first: key i meets key i ^ distance. It uses the
 * macros of partition.h. */

enum { WIDTH = VECTOR_BYTES / sizeof(scalar), MOST_VECTORS = 8, FEW = MOST_VECTORS * WIDTH };

#define UNROLLED _Pragma("GCC unroll 16")
#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE __m512i partners(__m512i x, int distance) {
    scalar order[WIDTH];
    UNROLLED for (int i = 0; i < WIDTH; i++) order[i] = i ^ distance;
    return distance == 0 ? x : AVX512(permutexvar, )(_mm512_loadu_si512(order), x);
}

/* `top` is the highest bit of `distance`, and is set in the later key of each pair. */
ALWAYS_INLINE void compare_and_swap(__m512i *x, int vectors, int distance, int top) {
    unsigned is_later = 0;
    UNROLLED for (int i = 0; i < WIDTH; i++) is_later |= (unsigned)((i & top) != 0) << i;
    UNROLLED for (int v = 0; v < vectors; v++) {
        int other = v ^ distance / WIDTH;
        if (other < v) continue;
        __m512i met = partners(x[other], distance % WIDTH), low = AVX512(min, )(x[v], met);
        if (other != v) x[other] = partners(AVX512(max, )(x[v], met), distance % WIDTH);
        x[v] = other != v ? low : AVX512(mask_max, )(low, is_later, x[v], met);
    }
}

ALWAYS_INLINE unsigned present_in(int v, int count) {
    int left = count - v * WIDTH;
    return (1U << (left < 0 ? 0 : left < WIDTH ? left : WIDTH)) - 1;
}

ALWAYS_INLINE void sort_vectors(scalar *to, const scalar *from, int count, int vectors) {
    __m512i x[MOST_VECTORS], padding = AVX512(set1, )(LARGEST_KEY);
    UNROLLED for (int v = 0; v < vectors; v++) x[v] =
        AVX512(mask_loadu, )(padding, present_in(v, count), from + v * WIDTH);
    UNROLLED for (int level = 0; level < __builtin_ctz((unsigned)vectors * WIDTH); level++) {
        compare_and_swap(x, vectors, (2 << level) - 1, 1 << level);
        UNROLLED for (int bit = level - 1; bit >= 0; bit--)
            compare_and_swap(x, vectors, 1 << bit, 1 << bit);
    }
    UNROLLED for (int v = 0; v < vectors; v++)
        AVX512(mask_storeu, )(to + v * WIDTH, present_in(v, count), x[v]);
}

static void sort_few(scalar *to, const scalar *from, int count) {
    if (count <= WIDTH)
        sort_vectors(to, from, count, 1);
    else if (count <= 2 * WIDTH)
        sort_vectors(to, from, count, 2);
    else if (count <= 4 * WIDTH)
        sort_vectors(to, from, count, 4);
    else
        sort_vectors(to, from, count, MOST_VECTORS);
}
