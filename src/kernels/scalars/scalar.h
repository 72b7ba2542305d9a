/* The dtype that this file is being compiled for. Each family's header defines:
 *
 *   scalar                                  the C type of an element
 *   scalar_of_signed, _unsigned, _float, _double    conversions into it
 *   UNARY_OPS(X), BINARY_OPS(X)             X(operation, result type, function) for what it has
 *   scalar_multiply_add                     if it has products */
#ifndef LANEWISE_KERNELS_SCALARS_SCALAR_H
#define LANEWISE_KERNELS_SCALARS_SCALAR_H

#include <stdint.h>

typedef uint8_t flag; /* a stored bool, which foreign memory may fill with any non-zero byte */

#if defined(TYPE_BOOL8)
#    include "kernels/scalars/boolean.h"
#elif defined(TYPE_FLOAT16) || defined(TYPE_BFLOAT16)
#    include "kernels/scalars/stored_half.h"
#elif defined(TYPE_FLOAT32) || defined(TYPE_FLOAT64)
#    include "kernels/scalars/floating.h"
#elif defined(TYPE_COMPLEX64) || defined(TYPE_COMPLEX128)
#    include "kernels/scalars/complex.h"
#else
#    include "kernels/scalars/integer.h"
#endif

#endif
