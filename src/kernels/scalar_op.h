/* The functions of single elements that every device provides. */
#ifndef LANEWISE_KERNELS_SCALAR_OP_H
#define LANEWISE_KERNELS_SCALAR_OP_H

typedef enum {
    /* one operand */
    OP_NEGATIVE,
    OP_ABS,
    OP_SIGN,
    OP_FLOOR,
    OP_CEIL,
    OP_TRUNC,
    OP_ROUND,
    OP_SQRT,
    OP_EXP,
    OP_EXPM1,
    OP_LOG,
    OP_LOG1P,
    OP_LOG2,
    OP_LOG10,
    OP_ERFC,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_ASINH,
    OP_ACOSH,
    OP_ATANH,
    OP_REAL,
    OP_IMAG,
    OP_CONJ,
    OP_INVERT,
    OP_ISNAN,
    OP_ISINF,
    OP_ISFINITE,
    OP_SIGNBIT,
    /* two operands */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_REMAINDER,
    OP_POW,
    OP_MAXIMUM,
    OP_MINIMUM,
    OP_ATAN2,
    OP_HYPOT,
    OP_LOGADDEXP,
    OP_COPYSIGN,
    OP_NEXTAFTER,
    OP_MAKE_COMPLEX,
    OP_MULTIPLY_NONZERO, /* x y, but 0 where x is 0 whatever y is */
    OP_THREEFRY,         /* of a key and a counter */
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_LEFT_SHIFT,
    OP_RIGHT_SHIFT,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    /* a bool, then the two choices */
    OP_WHERE,
    OP_COUNT
} scalar_op;

#endif
