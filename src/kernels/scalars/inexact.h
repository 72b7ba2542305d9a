/* What real and complex floats share. tgmath.h picks each function's precision. */
#include <float.h>
#include <tgmath.h>

#if defined(TYPE_FLOAT32) || defined(TYPE_COMPLEX64)
typedef float real;
#else
typedef double real;
#endif

#if !defined(ON_GPU)
typedef __typeof__(__builtin_complex((real)0, (real)0)) complex_number;
#elif defined(TYPE_FLOAT32) || defined(TYPE_COMPLEX64)
typedef complex64_t complex_number;
#else
typedef complex128_t complex_number;
#endif

/* Unlike re + im * I, this keeps infinities and the signs of zeros. */
static inline complex_number make_complex(real re, real im) {
#ifdef ON_GPU
    complex_number z = {re, im};
    return z;
#else
    return __builtin_complex(re, im);
#endif
}

static inline bool is_finite(real x) { return fabs(x) < (real)INFINITY; }
static inline bool is_infinite(real x) { return fabs(x) == (real)INFINITY; }

#define INEXACT_UNARY_OPS(X)                                                                       \
    X(OP_NEGATIVE, scalar, scalar_negative)                                                        \
    X(OP_SIGN, scalar, scalar_sign)                                                                \
    X(OP_SQRT, scalar, sqrt)                                                                       \
    X(OP_EXP, scalar, exp)                                                                         \
    X(OP_LOG, scalar, log)                                                                         \
    X(OP_SIN, scalar, sin)                                                                         \
    X(OP_COS, scalar, cos)                                                                         \
    X(OP_TAN, scalar, tan)                                                                         \
    X(OP_ASIN, scalar, asin)                                                                       \
    X(OP_ACOS, scalar, acos)                                                                       \
    X(OP_ATAN, scalar, atan)                                                                       \
    X(OP_SINH, scalar, sinh)                                                                       \
    X(OP_COSH, scalar, cosh)                                                                       \
    X(OP_ASINH, scalar, asinh)                                                                     \
    X(OP_ACOSH, scalar, acosh)                                                                     \
    X(OP_ATANH, scalar, atanh)                                                                     \
    X(OP_ISNAN, flag, scalar_isnan)
