/* The weighted sum of some rows of a table. The rows are scattered over more memory than any cache
 * holds, so what counts is to have many on their way at once. */
#include "kernels/prefetch.h"

#ifdef TYPE_FLOAT64
typedef double term;
#else
typedef float term;
#endif
typedef term term_vector __attribute__((vector_size(VECTOR_BYTES)));

enum {
    TERMS = VECTOR_BYTES / sizeof(term),
    STRIP_VECTORS = VECTOR_BYTES == 64 ? 4 : 8, /* the sums that stay in registers */
    ROWS_AHEAD = 48
};

static inline term term_of(scalar x) {
#if defined(TYPE_FLOAT16)
    return float_of_float16(x);
#elif defined(TYPE_BFLOAT16)
    return float_of_bfloat16(x);
#else
    return x;
#endif
}

static inline term_vector load_terms(const scalar *from) {
#if defined(TYPE_FLOAT16) && defined(HAS_HALF_VECTORS)
    return load_float16(from);
#elif defined(TYPE_BFLOAT16)
    typedef uint16_t stored_vector __attribute__((vector_size(VECTOR_BYTES / 2)));
    typedef uint32_t bits_vector __attribute__((vector_size(VECTOR_BYTES)));
    stored_vector stored;
    memcpy(&stored, from, sizeof stored);
    return (term_vector)(__builtin_convertvector(stored, bits_vector) << 16);
#else
    term_vector terms = {0};
    for (int i = 0; i < TERMS; i++) terms[i] = term_of(from[i]);
    return terms;
#endif
}

/* The row at a position of the bag, or NULL if its index is out of range. */
static inline const scalar *row_at(const bag *b, int64_t position) {
    int64_t index = b->indices[position];
    if ((uint64_t)index >= (uint64_t)b->row_count) return NULL;
    return (const scalar *)(b->table + index * b->row_stride);
}

PREFETCHES void prefetch_ahead(const bag *b, int64_t position, int64_t column, int64_t columns) {
    const scalar *row = position + ROWS_AHEAD < b->listed ? row_at(b, position + ROWS_AHEAD) : NULL;
    if (!row) return;
    const char *first = (const char *)(row + column);
    int64_t bytes = columns * (int64_t)sizeof *row;
    for (int64_t done = 0; done < bytes; done += CACHE_LINE) __builtin_prefetch(first + done);
    __builtin_prefetch(first + bytes - 1);
}

static inline term weight_at(const bag *b, int64_t position) {
    return b->weights ? ((const term *)b->weights)[position] : 1;
}

static inline __attribute__((always_inline)) void sum_strip(const bag *b, int64_t column,
                                                            int64_t vectors) {
    term_vector sums[STRIP_VECTORS] = {0};
    for (int64_t i = 0; i < b->count; i++) {
        prefetch_ahead(b, i, column, vectors * TERMS);
        const scalar *row = row_at(b, i);
        if (!row) continue;
        term weight = weight_at(b, i);
        for (int64_t v = 0; v < vectors; v++)
            sums[v] += weight * load_terms(row + column + v * TERMS);
    }
    for (int64_t v = 0; v < vectors; v++)
        memcpy((term *)b->sum + column + v * TERMS, &sums[v], sizeof sums[v]);
}

static void sum_short_rows(const bag *b) {
    term sums[TERMS] = {0};
    for (int64_t i = 0; i < b->count; i++) {
        prefetch_ahead(b, i, 0, b->width);
        const scalar *row = row_at(b, i);
        for (int64_t j = 0; row && j < b->width; j++) sums[j] += weight_at(b, i) * term_of(row[j]);
    }
    memcpy(b->sum, sums, (size_t)b->width * sizeof(term));
}

/* The last vector overlaps the one before it, and gives those columns the same bits again. */
static void sum_bag(const bag *b) {
    if (b->width < TERMS) {
        sum_short_rows(b);
        return;
    }
    const int64_t strip = (int64_t)STRIP_VECTORS * TERMS, pair = (int64_t)2 * TERMS;
    int64_t column = 0;
    for (; column + strip <= b->width; column += strip) sum_strip(b, column, STRIP_VECTORS);
    for (; column + pair <= b->width; column += pair) sum_strip(b, column, 2);
    for (; column < b->width; column += TERMS)
        sum_strip(b, column + TERMS <= b->width ? column : b->width - TERMS, 1);
}
