/* Large products by cuBLAS. It is column-major, so it is asked for c^T = b^T a^T. */
#include "devices/gpu/libraries/blas.h"

#include <limits.h>

#include "base/checked.h"
#include "devices/gpu/libraries/libraries.h"

enum { WORTH_CUBLAS = 64 * 64 * 64 }; /* multiply-adds in one product */

typedef struct {
    cublasOperation_t operation;
    int64_t leading, item_stride; /* in elements; `leading` is 0 if cuBLAS cannot read the factor */
} blas_matrix;

/* An axis of size 1 may have any stride. */
static int64_t leading_dimension(layout_axis adjacent, layout_axis across, int64_t size) {
    if (adjacent.size > 1 && adjacent.stride != size) return 0;
    int64_t step = across.size > 1 ? across.stride / size : adjacent.size;
    return step >= adjacent.size && step <= INT_MAX ? step : 0;
}

static blas_matrix matrix_of(const walk *items, layout_axis rows, layout_axis columns,
                             int64_t size) {
    if (items->sizes[0] != 0 || items->strides[0] < 0) return (blas_matrix){0};
    int64_t plain = leading_dimension(rows, columns, size);
    return (blas_matrix){plain ? CUBLAS_OP_N : CUBLAS_OP_T,
                         plain ? plain : leading_dimension(columns, rows, size),
                         items->strides[0] / size};
}

bool multiply_by_cublas(lw_scope *s, const product_plan *p, const lw_array *a, const lw_array *b,
                        lw_array *result) {
    const device *d = result->device;
    int64_t m = p->a.line_count, n = p->b.line_count, size = dtype_size(result->dtype);
    if (d->kind != DEVICE_CUDA || !dtype_is(result->dtype, KINDS_INEXACT) ||
        saturating_multiply(m * n, p->depth) < WORTH_CUBLAS ||
        larger(larger(m, n), larger(p->depth, p->item_count)) > INT_MAX)
        return false;
    blas_matrix left = matrix_of(&p->b.items, (layout_axis){n, p->b.line_stride},
                                 (layout_axis){p->depth, p->b.term_stride}, size);
    blas_matrix right = matrix_of(&p->a.items, (layout_axis){p->depth, p->a.term_stride},
                                  (layout_axis){m, p->a.line_stride}, size);
    if (!left.leading || !right.leading) return false;
    const library *blas = library_of(s, d, LIBRARY_CUBLAS);
    if (!blas->is_usable || !library_enter(s, d, LIBRARY_CUBLAS)) return false;

    /* 1 and 0 as complex numbers, whose first parts serve as the real ones. */
    static const float floats[] = {1, 0, 0, 0};
    static const double doubles[] = {1, 0, 0, 0};
    bool is_single = dtype_real_part(result->dtype) == LW_FLOAT32;
    const void *one = is_single ? (const void *)floats : doubles;
    const void *zero = is_single ? (const void *)(floats + 2) : doubles + 2;
    cudaDataType type = cuda_type_of(result->dtype);
    /* Pedantic, so that no setting can round float32 factors to fewer bits. */
    cublasStatus_t status = blas->cublas.cublasGemmStridedBatchedEx(
        blas->handle, left.operation, right.operation, (int)n, (int)m, (int)p->depth, one, b->data,
        type, (int)left.leading, left.item_stride, a->data, type, (int)right.leading,
        right.item_stride, zero, result->data, type, (int)n, m * n, (int)p->item_count,
        is_single ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
    library_leave(d, LIBRARY_CUBLAS);
    library_check(s, "cublasGemmStridedBatchedEx", status, CUBLAS_STATUS_ALLOC_FAILED);
    return true;
}
