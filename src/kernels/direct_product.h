/* Small products, read and written where they lie. A vector runs along a row of the result, under a
 * mask, so nothing is packed and memory is streamed in order. */
#include <immintrin.h>

enum { VECTOR_LENGTH = VECTOR_BYTES / sizeof(scalar), MOST_DIRECT_ROWS = 12 };

#ifdef TYPE_FLOAT32
#    define INTRINSIC(name) name##_ps
#else
#    define INTRINSIC(name) name##_pd
#endif

#ifdef ISA_AVX512
typedef __mmask16 row_mask;

static inline row_mask first_lanes(int64_t count) { return (row_mask)((1U << count) - 1); }
static inline vector load_masked(const char *from, row_mask mask) {
    return INTRINSIC(_mm512_maskz_loadu)(mask, from);
}
static inline void store_masked(char *to, row_mask mask, vector v) {
    INTRINSIC(_mm512_mask_storeu)(to, mask, v);
}
static inline vector add_multiple(scalar a, vector b, vector sum) {
    return INTRINSIC(_mm512_fmadd)(INTRINSIC(_mm512_set1)(a), b, sum);
}
#else
typedef __m256i row_mask;

static inline row_mask first_lanes(int64_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count * sizeof(scalar) / 4)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
static inline vector load_masked(const char *from, row_mask mask) {
    return INTRINSIC(_mm256_maskload)((const scalar *)from, mask);
}
static inline void store_masked(char *to, row_mask mask, vector v) {
    INTRINSIC(_mm256_maskstore)((scalar *)to, mask, v);
}
static inline vector add_multiple(scalar a, vector b, vector sum) {
    return INTRINSIC(_mm256_fmadd)(INTRINSIC(_mm256_set1)(a), b, sum);
}
#endif

/* The same NaN as the other product kernels give. */
static inline vector with_one_nan(vector v) {
    vector_bits is_nan = v != v; /* NOLINT(misc-redundant-expression) */
    vector_bits nan = (vector_bits)((vector){0} + (scalar)NAN);
    return (vector)(((vector_bits)v & ~is_nan) | (nan & is_nan));
}

/* The processor's own prefetching stops at each page, and keeps too few lines on their way. */
static inline void prefetch_beyond(const char *place) { __builtin_prefetch(place + 2048); }

/* Left to itself, the compiler keeps an offset for every row, which is more than there are
 * registers for. It cannot do so with a pointer that it does not see through. */
static inline const char *advanced(const char *place, int64_t bytes) {
    place += bytes;
    __asm__("" : "+r"(place));
    return place;
}

static inline scalar scalar_at(const char *place) { return *(const scalar *)place; }

/* One vector's width of `rows` rows. That is a constant, so the sums are registers. */
static inline __attribute__((always_inline)) void
multiply_strip(product_run run, const char *a, const char *b, char *c, int rows, row_mask mask) {
    vector sums[MOST_DIRECT_ROWS];
    const char *fours[MOST_DIRECT_ROWS / 4]; /* of rows of a, at column k */
    for (int i = 0; i < rows; i++) sums[i] = (vector){0};
    for (int i = 0; i < rows; i += 4) fours[i / 4] = a + i * run.a_row;
    for (int64_t k = 0; k < run.depth; k++, b += run.b_row) {
        vector b_row = load_masked(b, mask);
        prefetch_beyond(b);
        for (int i = 0; i < rows; i++)
            sums[i] = add_multiple(scalar_at(fours[i / 4] + i % 4 * run.a_row), b_row, sums[i]);
        for (int i = 0; i < rows; i += 4) fours[i / 4] = advanced(fours[i / 4], run.a_column);
    }
    for (int i = 0; i < rows; i++) {
        store_masked(c, mask, with_one_nan(sums[i]));
        prefetch_beyond(a);
        prefetch_beyond(c);
        a = advanced(a, run.a_row);
        c = (char *)advanced(c, run.n * (int64_t)sizeof(scalar));
    }
}

/* `rows` rows, from `top`, of every item of the run. */
static inline __attribute__((always_inline)) void multiply_rows(product_run run, int64_t top,
                                                                int rows) {
    int64_t c_row = run.n * (int64_t)sizeof(scalar);
    const char *a = run.a + top * run.a_row, *b = run.b;
    char *c = run.c + top * c_row;
    for (int64_t item = 0; item < run.count; item++) {
        for (int64_t left = 0; left < c_row; left += VECTOR_BYTES) {
            int64_t remaining = (c_row - left) / (int64_t)sizeof(scalar);
            row_mask mask = first_lanes(remaining < VECTOR_LENGTH ? remaining : VECTOR_LENGTH);
            multiply_strip(run, a, b + left, c + left, rows, mask);
        }
        a += run.a_item;
        b += run.b_item;
        c += run.m * c_row;
    }
}

/* A sum of one term. Like any other it starts from zero, which decides the sign of a zero. */
static inline vector only_term(scalar a, vector b) {
    return with_one_nan(add_multiple(a, b, (vector){0}));
}

/* An outer product only stores, and that is fastest in order. */
static void multiply_outer(product_run run) {
    int64_t c_row = run.n * (int64_t)sizeof(scalar), whole = c_row / VECTOR_BYTES * VECTOR_BYTES;
    row_mask rest = first_lanes(run.n % VECTOR_LENGTH);
    for (int64_t item = 0; item < run.count; item++, run.a += run.a_item, run.b += run.b_item)
        for (int64_t i = 0; i < run.m; i++, run.c += c_row) {
            scalar a = scalar_at(run.a + i * run.a_row);
            for (int64_t left = 0; left < whole; left += VECTOR_BYTES) {
                vector part = only_term(a, load_vector(run.b + left, VECTOR_BYTES));
                memcpy(run.c + left, &part, sizeof part);
            }
            if (whole < c_row)
                store_masked(run.c + whole, rest, only_term(a, load_masked(run.b + whole, rest)));
        }
}

/* Bands are of about equal height, since a short one has too few sums to keep the processor busy.
 */
static void multiply_directly(const product_run *run) {
    if (run->depth == 1 && run->n > VECTOR_LENGTH) {
        multiply_outer(*run);
        return;
    }
    int64_t bands = (run->m + MOST_DIRECT_ROWS - 1) / MOST_DIRECT_ROWS;
    for (int64_t top = 0, rows; bands > 0; bands--, top += rows) {
        switch (rows = (run->m - top) / bands) {
        case 1: multiply_rows(*run, top, 1); break;
        case 2: multiply_rows(*run, top, 2); break;
        case 3: multiply_rows(*run, top, 3); break;
        case 4: multiply_rows(*run, top, 4); break;
        case 5: multiply_rows(*run, top, 5); break;
        case 6: multiply_rows(*run, top, 6); break;
        case 7: multiply_rows(*run, top, 7); break;
        case 8: multiply_rows(*run, top, 8); break;
        case 9: multiply_rows(*run, top, 9); break;
        case 10: multiply_rows(*run, top, 10); break;
        case 11: multiply_rows(*run, top, 11); break;
        default: multiply_rows(*run, top, MOST_DIRECT_ROWS); break;
        }
    }
}
