/* The elementwise functions, which the package exports as they are. */
#include "binding.h"

#define UNARY(X)                                                                                   \
    X(abs, "The absolute value.")                                                                  \
    X(acos, "The inverse cosine.")                                                                 \
    X(acosh, "The inverse hyperbolic cosine.")                                                     \
    X(asin, "The inverse sine.")                                                                   \
    X(asinh, "The inverse hyperbolic sine.")                                                       \
    X(atan, "The inverse tangent.")                                                                \
    X(atanh, "The inverse hyperbolic tangent.")                                                    \
    X(bitwise_invert, "~x")                                                                        \
    X(ceil, "The least whole number that is not below x.")                                         \
    X(conj, "The complex conjugate.")                                                              \
    X(cos, "The cosine.")                                                                          \
    X(cosh, "The hyperbolic cosine.")                                                              \
    X(exp, "The exponential.")                                                                     \
    X(expm1, "exp(x) - 1, accurate near 0.")                                                       \
    X(floor, "The greatest whole number that is not above x.")                                     \
    X(imag, "The imaginary part.")                                                                 \
    X(isfinite, "Whether x is neither infinite nor NaN.")                                          \
    X(isinf, "Whether x is infinite.")                                                             \
    X(isnan, "Whether x is NaN.")                                                                  \
    X(log, "The natural logarithm.")                                                               \
    X(log10, "The logarithm to base 10.")                                                          \
    X(log1p, "log(1 + x), accurate near 0.")                                                       \
    X(log2, "The logarithm to base 2.")                                                            \
    X(logical_not, "Whether x is false.")                                                          \
    X(negative, "-x")                                                                              \
    X(positive, "+x")                                                                              \
    X(real, "The real part.")                                                                      \
    X(reciprocal, "1 / x")                                                                         \
    X(round, "The nearest whole number, with halves going to even.")                               \
    X(sign, "x / abs(x), and 0 at 0.")                                                             \
    X(signbit, "Whether the sign bit is set.")                                                     \
    X(sin, "The sine.")                                                                            \
    X(sinh, "The hyperbolic sine.")                                                                \
    X(sqrt, "The square root.")                                                                    \
    X(square, "x * x")                                                                             \
    X(tan, "The tangent.")                                                                         \
    X(tanh, "The hyperbolic tangent.")                                                             \
    X(trunc, "The nearest whole number toward zero.")

#define BINARY(X)                                                                                  \
    X(add, "x1 + x2")                                                                              \
    X(atan2, "The angle of the point (x2, x1).")                                                   \
    X(bitwise_and, "x1 & x2")                                                                      \
    X(bitwise_left_shift, "x1 << x2")                                                              \
    X(bitwise_or, "x1 | x2")                                                                       \
    X(bitwise_right_shift, "x1 >> x2")                                                             \
    X(bitwise_xor, "x1 ^ x2")                                                                      \
    X(copysign, "The magnitude of x1 with the sign of x2.")                                        \
    X(divide, "x1 / x2")                                                                           \
    X(equal, "x1 == x2")                                                                           \
    X(floor_divide, "x1 // x2")                                                                    \
    X(greater, "x1 > x2")                                                                          \
    X(greater_equal, "x1 >= x2")                                                                   \
    X(hypot, "sqrt(x1**2 + x2**2), without overflow on the way.")                                  \
    X(less, "x1 < x2")                                                                             \
    X(less_equal, "x1 <= x2")                                                                      \
    X(logaddexp, "log(exp(x1) + exp(x2)), without overflow on the way.")                           \
    X(logical_and, "Whether both are true.")                                                       \
    X(logical_or, "Whether either is true.")                                                       \
    X(logical_xor, "Whether exactly one is true.")                                                 \
    X(maximum, "The larger of the two. NaN wins.")                                                 \
    X(minimum, "The smaller of the two. NaN wins.")                                                \
    X(multiply, "x1 * x2")                                                                         \
    X(nextafter, "The float next to x1, toward x2.")                                               \
    X(not_equal, "x1 != x2")                                                                       \
    X(pow, "x1 ** x2")                                                                             \
    X(remainder, "x1 % x2, with the sign of x2.")                                                  \
    X(subtract, "x1 - x2")

#define DEFINE_UNARY(name, doc)                                                                    \
    static lw_array *bind_##name(lw_scope *s, PyObject *const *args) {                             \
        return lw_##name(s, to_array(s, args[0]));                                                 \
    }                                                                                              \
    ARRAY_BINDING(name, 1)

#define DEFINE_BINARY(name, doc)                                                                   \
    static lw_array *bind_##name(lw_scope *s, PyObject *const *args) {                             \
        return lw_##name(s, to_array(s, args[0]), to_array(s, args[1]));                           \
    }                                                                                              \
    ARRAY_BINDING(name, 2)

UNARY(DEFINE_UNARY)
BINARY(DEFINE_BINARY)

/* A docstring that begins like this gives `inspect` the signature. */
#define LIST_UNARY(name, doc) METHOD(name, #name "($module, x, /)\n--\n\n" doc),
#define LIST_BINARY(name, doc) METHOD(name, #name "($module, x1, x2, /)\n--\n\n" doc),

PyMethodDef elementwise_functions[] = {UNARY(LIST_UNARY) BINARY(LIST_BINARY){0}};
