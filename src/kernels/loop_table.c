/* Compiled once per dtype and instruction set, to define LOOP_TABLE. The mathematics is in
 * scalars/; the macros here only put a loop around a function, for the compiler to vectorise. */
#include "kernels/loop_table.h"

#include <string.h>

#include "kernels/scalars/half.h"
#include "kernels/scalars/scalar.h"
#include "kernels/vector_size.h"

#ifdef __clang__
#    define FOR_EACH(i, count) for (int64_t i = 0; (i) < (count); (i)++)
#else
#    define FOR_EACH(i, count) _Pragma("GCC ivdep") for (int64_t i = 0; (i) < (count); (i)++)
#endif

#define DEFINE_UNARY(op, result_type, function)                                                    \
    static void loop_##op(void *result, void *const *operands, int64_t count) {                    \
        const scalar *x = operands[0];                                                             \
        FOR_EACH(i, count)((result_type *)result)[i] = function(x[i]);                             \
    }

#define DEFINE_BINARY(op, result_type, function)                                                   \
    static void loop_##op(void *result, void *const *operands, int64_t count) {                    \
        const scalar *x = operands[0], *y = operands[1];                                           \
        FOR_EACH(i, count)((result_type *)result)[i] = function(x[i], y[i]);                       \
    }

UNARY_OPS(DEFINE_UNARY)
BINARY_OPS(DEFINE_BINARY)

static void loop_where(void *result, void *const *operands, int64_t count) {
    const flag *condition = operands[0];
    const scalar *x = operands[1], *y = operands[2];
    FOR_EACH(i, count) {
        scalar if_true = x[i], if_false = y[i];
        ((scalar *)result)[i] = condition[i] ? if_true : if_false;
    }
}

/* Conversions */

#include "kernels/half_vectors.h"

static inline scalar scalar_of_flag(flag x) { return scalar_of_signed(x != 0); }
static inline scalar scalar_of_float16(uint16_t x) { return scalar_of_float(float_of_float16(x)); }
static inline scalar scalar_of_bfloat16(uint16_t x) {
    return scalar_of_float(float_of_bfloat16(x));
}

#define REAL_SOURCES(X)                                                                            \
    X(LW_BOOL, flag, scalar_of_flag)                                                               \
    X(LW_INT8, int8_t, scalar_of_signed)                                                           \
    X(LW_INT16, int16_t, scalar_of_signed)                                                         \
    X(LW_INT32, int32_t, scalar_of_signed)                                                         \
    X(LW_INT64, int64_t, scalar_of_signed)                                                         \
    X(LW_UINT8, uint8_t, scalar_of_signed)                                                         \
    X(LW_UINT16, uint16_t, scalar_of_signed)                                                       \
    X(LW_UINT32, uint32_t, scalar_of_signed)                                                       \
    X(LW_UINT64, uint64_t, scalar_of_unsigned)                                                     \
    X(LW_FLOAT16, uint16_t, scalar_of_float16)                                                     \
    X(LW_BFLOAT16, uint16_t, scalar_of_bfloat16)                                                   \
    X(LW_FLOAT32, float, scalar_of_float)                                                          \
    X(LW_FLOAT64, double, scalar_of_double)

#ifdef IS_COMPLEX
#    define SOURCES(X)                                                                             \
        REAL_SOURCES(X)                                                                            \
        X(LW_COMPLEX64, float _Complex, scalar_of_complex)                                         \
        X(LW_COMPLEX128, double _Complex, scalar_of_complex)
#else
#    define SOURCES(X) REAL_SOURCES(X)
#endif

#define DEFINE_CONVERSION(dtype, type, function)                                                   \
    static void loop_##dtype(void *result, void *const *operands, int64_t count) {                 \
        int64_t done = convert_vectors(dtype, result, operands[0], count);                         \
        const type *x = (const type *)operands[0] + done;                                          \
        FOR_EACH(i, count - done)((scalar *)result)[done + i] = function(x[i]);                    \
    }
SOURCES(DEFINE_CONVERSION)

#ifdef IS_REAL_FLOAT
#    include "kernels/vector_functions.h"

static void sum_eighths(void *result, const void *terms, int64_t count) {
    FOR_EACH(i, count) {
        const scalar *x = (const scalar *)terms + i;
        ((scalar *)result)[i] = ((x[0] + x[4 * count]) + (x[2 * count] + x[6 * count])) +
                                ((x[count] + x[5 * count]) + (x[3 * count] + x[7 * count]));
    }
}
#endif
#if defined(IS_REAL_FLOAT) || defined(TYPE_FLOAT16) || defined(TYPE_BFLOAT16)
#    define HAS_BAGS
#    include "kernels/bag_sum.h"
#endif
#ifdef HAS_PRODUCTS
#    include "kernels/accumulation.h"
#    include "kernels/block_product.h"
#endif
#ifndef IS_COMPLEX
#    include "kernels/ordering.h"
#endif
#if defined(IS_INTEGER) || defined(IS_REAL_FLOAT)
#    define HAS_EXTREMES
#    include "kernels/extremes.h"
#endif
#if defined(TYPE_INT32) || defined(TYPE_INT64)
#    define HAS_QUICKSORT
#    include "kernels/quicksort.h"
#endif
#ifdef TYPE_INT64
#    include "kernels/position_loops.h"
#endif

#if defined(IS_REAL_FLOAT) && (defined(ISA_AVX2) || defined(ISA_AVX512))
#    define HAS_DIRECT_PRODUCT
#    include "kernels/direct_product.h"
#elif defined(IS_INTEGER) || defined(TYPE_BOOL8)
#    define HAS_DIRECT_PRODUCT
#    include "kernels/plain_product.h"
#endif

#define ENTRY(index, type, function) [index] = loop_##index,

const loop_table LOOP_TABLE = {
    .map = {[OP_WHERE] = loop_where, UNARY_OPS(ENTRY) BINARY_OPS(ENTRY)},
    .convert_from = {SOURCES(ENTRY)},
#ifdef IS_REAL_FLOAT
    .map_vectors = map_vectors,
    .sum_eighths = sum_eighths,
#endif
#ifdef HAS_BAGS
    .sum_bag = sum_bag,
#endif
#ifdef HAS_PRODUCTS
    .product_rows = BLOCK_ROWS,
    .product_columns = BLOCK_COLUMNS,
    .product = multiply_block,
    .running_sum = running_sum,
    .running_product = running_product,
    .recurrence = recurrence,
    .add_at = add_at,
#endif
#ifndef IS_COMPLEX
    .keys = make_keys,
    .find_largest = find_largest,
    .search = search,
    .to_keys = to_keys,
    .from_keys = from_keys,
    .restore_bits = restore_bits,
#endif
#ifdef HAS_EXTREMES
    .extreme = extreme,
#endif
#ifdef HAS_QUICKSORT
    .quicksort = quicksort,
    .split = split,
#endif
#ifdef TYPE_INT64
    .positions = &positions_table,
#endif
#ifdef HAS_DIRECT_PRODUCT
    .direct_product = multiply_directly,
#endif
};
