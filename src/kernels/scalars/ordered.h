/* What integers and real floats share. In maximum and minimum, NaN wins. */

static inline scalar scalar_of_signed(int64_t x) { return (scalar)x; }
static inline scalar scalar_of_unsigned(uint64_t x) { return (scalar)x; }

static inline flag scalar_equal(scalar x, scalar y) { return x == y; }
static inline flag scalar_not_equal(scalar x, scalar y) { return x != y; }
static inline flag scalar_less(scalar x, scalar y) { return x < y; }
static inline flag scalar_less_equal(scalar x, scalar y) { return x <= y; }
static inline flag scalar_isnan(scalar x) { return scalar_not_equal(x, x); }

static inline scalar scalar_maximum(scalar x, scalar y) {
    scalar larger = x > y ? x : y;
    return scalar_isnan(x) ? x : larger;
}

static inline scalar scalar_minimum(scalar x, scalar y) {
    scalar smaller = x < y ? x : y;
    return scalar_isnan(x) ? x : smaller;
}

static inline scalar scalar_sign(scalar x) {
    return scalar_isnan(x) ? x : (scalar)((x > 0) - scalar_less(x, 0));
}

#define ORDERED_BINARY_OPS(X)                                                                      \
    X(OP_ADD, scalar, scalar_add)                                                                  \
    X(OP_SUBTRACT, scalar, scalar_subtract)                                                        \
    X(OP_MULTIPLY, scalar, scalar_multiply)                                                        \
    X(OP_FLOOR_DIVIDE, scalar, scalar_floor_divide)                                                \
    X(OP_REMAINDER, scalar, scalar_remainder)                                                      \
    X(OP_MAXIMUM, scalar, scalar_maximum)                                                          \
    X(OP_MINIMUM, scalar, scalar_minimum)                                                          \
    X(OP_EQUAL, flag, scalar_equal)                                                                \
    X(OP_NOT_EQUAL, flag, scalar_not_equal)                                                        \
    X(OP_LESS, flag, scalar_less)                                                                  \
    X(OP_LESS_EQUAL, flag, scalar_less_equal)
