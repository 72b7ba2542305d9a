#ifndef LANEWISE_DEVICES_GPU_LIBRARIES_BLAS_H
#define LANEWISE_DEVICES_GPU_LIBRARIES_BLAS_H

#include "array/array.h"
#include "kernels/gpu/whole_plans.h"

/* Returns false, having done nothing, unless the product is large, cuBLAS is there, and it can read
 * both factors where they lie. */
bool multiply_by_cublas(lw_scope *s, const product_plan *p, const lw_array *a, const lw_array *b,
                        lw_array *result);

#endif
