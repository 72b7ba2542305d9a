/* float16 and bfloat16, which are only converted: regions do their arithmetic in float32. */
#include "kernels/scalars/half.h"

typedef uint16_t scalar;

#ifdef TYPE_FLOAT16
static inline scalar scalar_of_float(float x) { return float16_of_float(x); }
#else
static inline scalar scalar_of_float(float x) { return bfloat16_of_float(x); }
#endif
static inline scalar scalar_of_double(double x) { return scalar_of_float(float_rounded_to_odd(x)); }
static inline scalar scalar_of_signed(int64_t x) { return scalar_of_double((double)x); }
static inline scalar scalar_of_unsigned(uint64_t x) { return scalar_of_double((double)x); }

/* The one operation that depends on the format. Bits count up with the magnitude. */
static inline scalar scalar_nextafter(scalar x, scalar toward) {
    enum { SIGN = 0x8000, MAGNITUDE = 0x7FFF };
    scalar infinity = scalar_of_float(__builtin_inff());
    if ((x & MAGNITUDE) > infinity) return x;
    if ((toward & MAGNITUDE) > infinity || x == toward || !((x | toward) & MAGNITUDE))
        return toward;
    if (!(x & MAGNITUDE)) return (scalar)((toward & SIGN) | 1);
    bool outward = !((x ^ toward) & SIGN) && toward > x;
    return (scalar)(outward ? x + 1 : x - 1);
}

#define UNARY_OPS(X)
#define BINARY_OPS(X) X(OP_NEXTAFTER, scalar, scalar_nextafter)
