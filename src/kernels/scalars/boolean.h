/* bool, where adding is "or" and multiplying is "and". */
#define HAS_PRODUCTS

typedef flag scalar;

static inline scalar scalar_of_signed(int64_t x) { return x != 0; }
static inline scalar scalar_of_unsigned(uint64_t x) { return x != 0; }
static inline scalar scalar_of_float(float x) { return x != 0; }
#ifndef LACKS_FLOAT64
static inline scalar scalar_of_double(double x) { return x != 0; }
#endif

static inline scalar scalar_not(scalar x) { return x == 0; }
static inline scalar scalar_and(scalar x, scalar y) { return (x != 0) & (y != 0); }
static inline scalar scalar_or(scalar x, scalar y) { return (x | y) != 0; }
static inline scalar scalar_xor(scalar x, scalar y) { return (x != 0) ^ (y != 0); }
static inline scalar scalar_equal(scalar x, scalar y) { return (x != 0) == (y != 0); }
static inline scalar scalar_less(scalar x, scalar y) { return (x == 0) & (y != 0); }
static inline scalar scalar_less_equal(scalar x, scalar y) { return (x == 0) | (y != 0); }

static inline scalar scalar_multiply_add(scalar x, scalar y, scalar sum) {
    return scalar_or(scalar_and(x, y), sum);
}

#define UNARY_OPS(X) X(OP_INVERT, scalar, scalar_not)

#define BINARY_OPS(X)                                                                              \
    X(OP_ADD, scalar, scalar_or)                                                                   \
    X(OP_MULTIPLY, scalar, scalar_and)                                                             \
    X(OP_MAXIMUM, scalar, scalar_or)                                                               \
    X(OP_MINIMUM, scalar, scalar_and)                                                              \
    X(OP_AND, scalar, scalar_and)                                                                  \
    X(OP_OR, scalar, scalar_or)                                                                    \
    X(OP_XOR, scalar, scalar_xor)                                                                  \
    X(OP_EQUAL, flag, scalar_equal)                                                                \
    X(OP_NOT_EQUAL, flag, scalar_xor)                                                              \
    X(OP_LESS, flag, scalar_less)                                                                  \
    X(OP_LESS_EQUAL, flag, scalar_less_equal)
