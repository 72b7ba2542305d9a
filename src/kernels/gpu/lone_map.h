/* Any one operation in the dtype ELEMENT, or a conversion to it, chosen at run time. Memory bounds
 * its speed, so the choosing costs little, and a few such kernels serve all eager calls. It has
 * only the operations for which IS_WANTED(op) holds. */
#include "kernels/gpu/by_value.h"
#include "kernels/gpu/lone_arguments.h"

#define OWN(name) OF_DTYPE(name, ELEMENT)
#define OF_DTYPE(name, dtype) JOIN(name, _, dtype)

typedef TYPE(ELEMENT) scalar;

#define READ(dtype)                                                                                \
    (x.is_by_value ? BY_VALUE(dtype, x.value[0], x.value[1]) : AT(TYPE(dtype), buffer, offset))
#define READ_CASE(number, dtype)                                                                   \
    case number: return CONVERT(ELEMENT, dtype)(READ(dtype));

static inline scalar read_converted(GLOBAL char *buffer, map_operand x, int64_t i) {
    int64_t offset = walk_offset(x.items, i);
    switch (x.dtype) {
#ifdef ELEMENT_IS_COMPLEX
        COMPLEX_DTYPES(READ_CASE)
#endif
        REAL_DTYPES(READ_CASE)
    }
    return CONVERT(ELEMENT, bool8)(0);
}

static inline bool8_t read_condition(GLOBAL char *buffer, map_operand x, int64_t i) {
    int64_t offset = walk_offset(x.items, i);
    return READ(bool8);
}

/* Half precision is read and written as such by the kernels of float32. */
static inline scalar read_operand(GLOBAL char *buffer, map_operand x, int64_t i) {
    int64_t offset = walk_offset(x.items, i);
#ifdef ELEMENT_IS_FLOAT32
    if (x.dtype == number_of_float16) return float_of_float16(READ(float16));
    if (x.dtype == number_of_bfloat16) return float_of_bfloat16(READ(bfloat16));
#endif
    return READ(ELEMENT);
}

static inline void write_result(GLOBAL char *place, int dtype, scalar value) {
#ifdef ELEMENT_IS_FLOAT32
    if (dtype != number_of_float32) {
        AT(uint16_t, place, 0) =
            dtype == number_of_float16 ? float16_of_float(value) : bfloat16_of_float(value);
        return;
    }
#endif
    AT(scalar, place, 0) = value;
}

/* A result that has the type of the operands is left in `x`. */
#define KEEP(type, result)                                                                         \
    if (sizeof(type) == sizeof(scalar)) {                                                          \
        *(type *)&x = result;                                                                      \
        break;                                                                                     \
    }                                                                                              \
    AT(type, place, 0) = result;                                                                   \
    return;
#define UNARY_CASE(op, type, function)                                                             \
    case op:                                                                                       \
        if (IS_WANTED(op)) {                                                                       \
            KEEP(type, function(x))                                                                \
        }                                                                                          \
        return;
#define BINARY_CASE(op, type, function)                                                            \
    case op:                                                                                       \
        if (IS_WANTED(op)) {                                                                       \
            KEEP(type, function(x, y))                                                             \
        }                                                                                          \
        return;

/* A conversion is OP_COUNT. */
KERNEL_ENTRY(int op, int64_t count, GLOBAL char *results, map_operand result, GLOBAL char *firsts,
             map_operand first, GLOBAL char *seconds, map_operand second, GLOBAL char *conditions,
             map_operand condition) {
    int64_t i = global_id();
    if (i >= count) return;
    GLOBAL char *place = results + walk_offset(result.items, i);
    if (IS_WANTED(OP_COUNT) && op == OP_COUNT) {
        AT(scalar, place, 0) = read_converted(firsts, first, i);
        return;
    }
    scalar x = read_operand(firsts, first, i), y = x;
    if (op >= OP_ADD) y = read_operand(seconds, second, i);
    switch (op) {
        OWN(UNARY_OPS)
        (UNARY_CASE) OWN(BINARY_OPS)(BINARY_CASE) case OP_WHERE
            : if (!read_condition(conditions, condition, i)) x = y;
    }
    write_result(place, result.dtype, x);
}
