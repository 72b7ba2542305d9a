/* The spacing of the numbers at 1, in the precision of an array. */
#ifndef LANEWISE_LINALG_PRECISION_H
#define LANEWISE_LINALG_PRECISION_H

#include <float.h>

#include "array/array.h"

static inline double epsilon_of(const lw_array *x) {
    return dtype_real_part(x->dtype) == LW_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
}

#endif
