/* The operations of the dtype named DTYPE and the conversions into it, under the names that APPLY
 * and CONVERT make. All but the complex ones are the CPU's own. */
typedef bool8_t flag;

#if defined(TYPE_BOOL8)
#    include "kernels/scalars/boolean.h"
#elif defined(TYPE_FLOAT16) || defined(TYPE_BFLOAT16)
#    include "kernels/scalars/stored_half.h"
#elif defined(TYPE_FLOAT32) || defined(TYPE_FLOAT64)
#    include "kernels/scalars/floating.h"
#elif defined(TYPE_COMPLEX64) || defined(TYPE_COMPLEX128)
#    include "kernels/gpu/complex.h"
#else
#    include "kernels/scalars/integer.h"
#endif

#define DEFINE_UNARY(op, result, function)                                                         \
    static inline result APPLY(DTYPE, op)(scalar x) { return function(x); }
#define DEFINE_BINARY(op, result, function)                                                        \
    static inline result APPLY(DTYPE, op)(scalar x, scalar y) { return function(x, y); }
#define DEFINE_CONVERSION(from, value)                                                             \
    static inline scalar CONVERT(DTYPE, from)(TYPE(from) x) { return value; }

/* clang-format off */
UNARY_OPS(DEFINE_UNARY)
BINARY_OPS(DEFINE_BINARY)

DEFINE_CONVERSION(bool8, scalar_of_signed(x != 0))
DEFINE_CONVERSION(int8, scalar_of_signed(x))
DEFINE_CONVERSION(int16, scalar_of_signed(x))
DEFINE_CONVERSION(int32, scalar_of_signed(x))
DEFINE_CONVERSION(int64, scalar_of_signed(x))
DEFINE_CONVERSION(uint8, scalar_of_signed(x))
DEFINE_CONVERSION(uint16, scalar_of_signed(x))
DEFINE_CONVERSION(uint32, scalar_of_signed(x))
DEFINE_CONVERSION(uint64, scalar_of_unsigned(x))
DEFINE_CONVERSION(float16, scalar_of_float(float_of_float16(x)))
DEFINE_CONVERSION(bfloat16, scalar_of_float(float_of_bfloat16(x)))
DEFINE_CONVERSION(float32, scalar_of_float(x))
#ifndef LACKS_FLOAT64
DEFINE_CONVERSION(float64, scalar_of_double(x))
#endif
#ifdef IS_COMPLEX
DEFINE_CONVERSION(complex64, make_complex((real)x.re, (real)x.im))
#    ifndef LACKS_FLOAT64
DEFINE_CONVERSION(complex128, make_complex((real)x.re, (real)x.im))
#    endif
#endif
/* clang-format on */

static inline scalar APPLY(DTYPE, OP_WHERE)(flag condition, scalar x, scalar y) {
    return condition ? x : y;
}
