/* The loops over adjacent elements, for one dtype and instruction set. */
#ifndef LANEWISE_KERNELS_LOOP_TABLE_H
#define LANEWISE_KERNELS_LOOP_TABLE_H

#include "array/dtype.h"
#include "kernels/scalar_op.h"

#define NO_OFFSET INT64_MIN

/* The result may be one of the operands, but must not overlap one in any other way. */
typedef void (*map_loop)(void *result, void *const *operands, int64_t count);

/* A function of whole vectors from the system's library, whose true type only the table knows. */
typedef void (*vector_function)(void);

/* One block of a large product: c[i][j] gets the sum over k, ascending, of a[i][k] b[k][j]. */
typedef struct {
    const void *a, *b; /* b has rows of exactly `product_columns` */
    void *c;
    int64_t depth, a_row, a_column, c_row; /* strides are in elements */
    bool adds;                             /* to what c holds, rather than replacing it */
} product_block;

/* `count` products of m by depth and depth by n, where they lie. Strides are in bytes, and c is
 * row-major. */
typedef struct {
    int64_t count, m, n, depth;
    const char *a, *b;
    char *c;
    int64_t a_item, a_row, a_column, b_item, b_row, b_column;
} product_run;

/* Rows of `width` adjacent elements, `pitch` elements apart. Each row of the result is made from
 * the one before it, which exists, and the same row of `x`, which may be the result itself. */
typedef struct {
    void *result;
    const void *x, *factors;
    int64_t rows, width, pitch;
} scan_run;

/* `count` binary searches, each for one of `values`, in the list at its offset from `sorted`. */
typedef struct {
    const char *sorted;
    const int64_t *offsets;
    int64_t length, stride, count;
    const void *values;
    bool passes_equals;
    int64_t *positions;
} search_run;

/* The rows of a table that `count` indices name, each of `width` adjacent elements. Their weights
 * and their sum are float32 if the table is in half precision. A row out of range is left out. */
typedef struct {
    const char *table;
    int64_t row_count, row_stride, width; /* the stride is in bytes, and the width is not 0 */
    const int64_t *indices;
    const void *weights;   /* NULL for ones */
    int64_t count, listed; /* the indices go on to `listed`, with rows that will be wanted next */
    void *sum;
} bag;

/* What is added to a negative index, and the largest index that may result. */
typedef struct {
    uint64_t wrap, last;
} index_bounds;

/* Its top bit says that the index is out of range. */
static inline uint64_t outside_bit(int64_t index, index_bounds bounds) {
    uint64_t from_front = (uint64_t)index + (index < 0 ? bounds.wrap : 0);
    return from_front | (bounds.last - from_front) | bounds.last;
}

typedef struct {
    uint64_t low, high;
    bool ascends;
} word_span;

/* Keys on their way to `result`, which is the same memory as one of the other two. */
typedef struct {
    void *result, *keys, *spare;
    int64_t count;
    int uneven_splits;
} sort_range;

typedef struct {
    bool (*any_outside)(const int64_t *indices, int64_t count, index_bounds bounds);
    /* Moves each start along one axis, or to NO_OFFSET if its index is out of range. */
    void (*step_offsets)(int64_t *offsets, const int64_t *starts, const int64_t *indices,
                         int64_t count, int64_t size, int64_t stride);
    word_span (*span_of)(const uint64_t *words, int64_t count); /* `count` is not 0 */
} position_loops;

typedef struct {
    map_loop map[OP_COUNT];             /* NULL where the dtype lacks the operation */
    map_loop convert_from[DTYPE_COUNT]; /* NULL from complex to real */
    /* Like map[op], by a function that does it on vectors. Only float32 and float64 have it. */
    void (*map_vectors)(scalar_op op, vector_function f, void *result, void *const *operands,
                        int64_t count);
    /* Three folds in one pass, with their bits: `count` sums, each of one element from every eighth
     * of `x`, which may be the result. Only float32 and float64 have it. */
    void (*sum_eighths)(void *result, const void *x, int64_t count);
    int product_rows, product_columns;
    void (*product)(const product_block *block);
    /* For exact dtypes, and where vectors have masks, for floats whose rows of b are contiguous. */
    void (*direct_product)(const product_run *run);
    void (*sum_bag)(const bag *b); /* for real floats */

    /* Half precision has none of these. */
    void (*running_sum)(const scan_run *run);
    void (*running_product)(const scan_run *run);
    void (*recurrence)(const scan_run *run); /* factor times the row before, plus x */
    /* Adds values[i] to the element at offsets[i], in order, unless that is NO_OFFSET. */
    void (*add_at)(char *table, const int64_t *offsets, const void *values, int64_t count);

    /* Complex numbers have none of these. A key is an integer that orders as its element does, or
     * in reverse. Either way NaN has the largest, and the two zeros have the same. */
    void (*keys)(uint64_t *keys, const void *x, int64_t count, bool reversed);
    /* The first position of the largest key, which it also stores. `count` is not 0. */
    int64_t (*find_largest)(const void *x, int64_t count, bool reversed, uint64_t *key);
    void (*search)(const search_run *run);
    /* The same keys as int32, or as int64 for elements of that width, and the way back. The first
     * says whether that loses the bits of a zero or a NaN; the last puts those back, in order. */
    bool (*to_keys)(void *keys, const void *x, int64_t count, bool reversed);
    void (*from_keys)(void *result, const void *keys, int64_t count, bool reversed);
    void (*restore_bits)(void *sorted, const void *x, int64_t count, bool reversed);

    /* For integers, float32 and float64. `count` is not 0. Returns false if another order could
     * give other bits, as it may for a zero or a NaN. */
    bool (*extreme)(void *result, const void *x, int64_t count, bool largest);

    /* Only int32 and int64 have these. A split leaves two ranges to sort, and needs 9 keys. */
    void (*quicksort)(const sort_range *range);
    void (*split)(sort_range *range, sort_range *rest);

    const position_loops *positions; /* only int64 has these */
} loop_table;

#endif
