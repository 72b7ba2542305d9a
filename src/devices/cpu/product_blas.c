/* Large products by BLAS, on the operands where they lie. Our threads share out blocks of the
 * result, and no call is long enough to delay a cancellation. */
#include <limits.h>

#include "base/checked.h"
#include "base/lapack/provider.h"
#include "base/lapack/threads.h"
#include "devices/cpu/product.h"
#include "lanewise/runtime.h"

enum {
    /* In real multiply-adds to a call. Where our own kernel is nearly as fast, a product has to be
     * larger to be worth the quarter of a second that loading a library may take. */
    WORTH_BLAS = 1 << 18,
    WORTH_LEAVING_BLOCKS = 1 << 23,
    THINNEST_SIDE = 8, /* a thinner block costs our own kernel as much */
    LONGEST_SIDE = 512,
    SHORTEST_SPLIT_SIDE = 64,
    SIDE_STEP = 16,
    LONGEST_SUM = 1024
};

/* The axes are the rows, then the columns. */
typedef struct {
    char *data;
    layout_axis axes[2];
    layout batch;
} operand;

/* c = a b, where c is column-major. */
typedef struct {
    operand a, b, c;
    lw_dtype dtype;
    int size;
    int64_t block[2], block_count[2]; /* down and across */
} blas_product;

static void transpose(operand *x) {
    layout_axis rows = x->axes[0];
    x->axes[0] = x->axes[1];
    x->axes[1] = rows;
}

/* What BLAS calls the leading dimension, if `adjacent` is an axis of adjacent elements. Else 0. */
static int leading_dimension(const operand *x, int adjacent, int size) {
    layout_axis inner = x->axes[adjacent], outer = x->axes[1 - adjacent];
    if (inner.size > 1 && inner.stride != size) return 0;
    int64_t step = outer.size > 1 ? outer.stride / size : inner.size;
    bool fits = (outer.size == 1 || outer.stride % size == 0) && step >= inner.size;
    return fits && step <= INT_MAX ? (int)step : 0;
}

static bool is_readable(const operand *x, int size) {
    return leading_dimension(x, 0, size) || leading_dimension(x, 1, size);
}

/* Calls */

typedef struct {
    char *data;
    const char *transposition;
    int leading;
} blas_matrix;

static blas_matrix corner_at(const operand *x, int size, int64_t item, int64_t top, int64_t left) {
    int64_t offset;
    layout_offsets(&x->batch, item, 1, &offset);
    int leading = leading_dimension(x, 0, size);
    return (blas_matrix){x->data + offset + top * x->axes[0].stride + left * x->axes[1].stride,
                         leading ? "N" : "T", leading ? leading : leading_dimension(x, 1, size)};
}

/* 0 or 1 as a complex number, whose first part serves as the real one. */
static const void *constant(lw_dtype dtype, int value) {
    static const float floats[2][2] = {{0, 0}, {1, 0}};
    static const double doubles[2][2] = {{0, 0}, {1, 0}};
    return dtype_real_part(dtype) == LW_FLOAT32 ? (const void *)floats[value] : doubles[value];
}

static void add_product(lw_dtype dtype, int m, int n, int depth, blas_matrix a, blas_matrix b,
                        const void *beta, blas_matrix c) {
    const void *one = constant(dtype, 1);
    if (n > 1) {
        LAPACK_CALL(dtype, gemm, a.transposition, b.transposition, &m, &n, &depth, one, a.data,
                    &a.leading, b.data, &b.leading, beta, c.data, &c.leading, 1, 1);
        return;
    }
    bool is_plain = *a.transposition == 'N';
    int adjacent = 1, step = *b.transposition == 'N' ? 1 : b.leading;
    LAPACK_CALL(dtype, gemv, a.transposition, is_plain ? &m : &depth, is_plain ? &depth : &m, one,
                a.data, &a.leading, b.data, &step, beta, c.data, &adjacent, 1);
}

static void multiply_block(const blas_product *p, int64_t unit, worker *self) {
    int64_t top = unit % p->block_count[0] * p->block[0];
    int64_t left = unit / p->block_count[0] % p->block_count[1] * p->block[1];
    int64_t item = unit / p->block_count[0] / p->block_count[1], depth = p->a.axes[1].size;
    int m = (int)smaller(p->block[0], p->c.axes[0].size - top);
    int n = (int)smaller(p->block[1], p->c.axes[1].size - left);
    for (int64_t k = 0; k < depth && !(k > 0 && worker_should_stop(self)); k += LONGEST_SUM)
        add_product(p->dtype, m, n, (int)smaller(LONGEST_SUM, depth - k),
                    corner_at(&p->a, p->size, item, top, k),
                    corner_at(&p->b, p->size, item, k, left), constant(p->dtype, k > 0),
                    corner_at(&p->c, p->size, item, top, left));
}

static void multiply_range(const void *context, int64_t begin, int64_t end, worker *self) {
    for (int64_t unit = begin; unit < end; unit++) multiply_block(context, unit, self);
}

/* Planning */

static operand operand_of(const lw_array *x, layout_axis *storage) {
    const int64_t *shape = x->shape + x->rank - 2, *strides = x->strides + x->rank - 2;
    return (operand){
        x->data, {{shape[0], strides[0]}, {shape[1], strides[1]}}, layout_begin(storage)};
}

static bool continues(layout_axis axis, int64_t stride) {
    return axis.size == 1 || stride == saturating_multiply(axis.size, axis.stride);
}

static void extend(layout_axis *axis, int64_t size, int64_t stride) {
    *axis = (layout_axis){axis->size * size, axis->size == 1 ? stride : axis->stride};
}

/* A batch axis that only one factor has joins its rows or columns, if they stay evenly spaced. */
static void add_batch_axis(blas_product *p, const cpu_job *job, int axis) {
    int64_t size = job->batch_shape[axis], c_stride = job->outputs[0]->strides[axis], strides[2];
    if (size == 1) return;
    for (int side = 0; side < 2; side++)
        strides[side] = broadcast_stride(job->inputs[side], 2, job->batch_rank, axis);
    for (int side = 0; side < 2; side++) {
        layout_axis *own = side == 0 ? &p->a.axes[0] : &p->b.axes[1];
        if (strides[1 - side] != 0 || !continues(*own, strides[side]) ||
            !continues(p->c.axes[side], c_stride))
            continue;
        extend(own, size, strides[side]);
        extend(&p->c.axes[side], size, c_stride);
        return;
    }
    layout_add_outer(&p->a.batch, size, strides[0]);
    layout_add_outer(&p->b.batch, size, strides[1]);
    layout_add_outer(&p->c.batch, size, c_stride);
}

/* Turns to c^T = b^T a^T, unless c is column-major already and no single row. */
static void orient(blas_product *p) {
    if (p->c.axes[0].size > 1 && leading_dimension(&p->c, 0, p->size)) return;
    operand a = p->a;
    p->a = p->b;
    p->b = a;
    transpose(&p->a);
    transpose(&p->b);
    transpose(&p->c);
}

static double multiply_adds(const blas_product *p, int64_t m, int64_t n) {
    double each = dtype_is(p->dtype, KIND_COMPLEX) ? 4 : 1;
    return each * (double)larger(m, THINNEST_SIDE) * (double)larger(n, THINNEST_SIDE) *
           (double)p->a.axes[1].size;
}

static void cut_side(blas_product *p, int side, int64_t pieces) {
    int64_t length = p->c.axes[side].size;
    p->block[side] = smaller(length, round_up(divide_up(length, pieces), SIDE_STEP));
    p->block_count[side] = divide_up(length, p->block[side]);
}

/* Each block packs its share of both factors again, so blocks are as few and as square as may be.
 */
static int64_t cut_into_blocks(blas_product *p) {
    for (int side = 0; side < 2; side++)
        cut_side(p, side, divide_up(p->c.axes[side].size, LONGEST_SIDE));
    for (int threads = lw_get_num_threads();;) {
        int64_t count = layout_size(&p->c.batch) * p->block_count[0] * p->block_count[1];
        int longer = p->block[1] >= p->block[0];
        bool is_even = count % threads == 0 || count >= 4 * (int64_t)threads;
        if (is_even || p->block[longer] < SHORTEST_SPLIT_SIDE) return count;
        cut_side(p, longer, 2 * p->block_count[longer]);
    }
}

bool multiply_by_blas(lw_scope *s, const cpu_job *job) {
    lw_dtype dtype = job->outputs[0]->dtype;
    if (!dtype_is(dtype, KINDS_INEXACT)) return false;
    layout_axis storage[3][LW_MAX_RANK];
    blas_product p = {operand_of(job->inputs[0], storage[0]),
                      operand_of(job->inputs[1], storage[1]),
                      operand_of(job->outputs[0], storage[2]), dtype, dtype_size(dtype)};
    for (int axis = job->batch_rank - 1; axis >= 0; axis--) add_batch_axis(&p, job, axis);
    orient(&p);
    if (!is_readable(&p.a, p.size) || !is_readable(&p.b, p.size) ||
        !leading_dimension(&p.c, 0, p.size))
        return false;
    int64_t m = p.c.axes[0].size, n = p.c.axes[1].size;
    bool suits_blocks = dtype_is(dtype, KIND_FLOAT) && smaller(m, n) >= THINNEST_SIDE;
    bool is_faster = multiply_adds(&p, m, n) >= (suits_blocks ? WORTH_LEAVING_BLOCKS : WORTH_BLAS);
    if (!lapack_is_chosen(s, is_faster)) return false;

    int64_t count = cut_into_blocks(&p);
    double per_vector = (double)job->isa->pack->vector_bytes / dtype_size(dtype_real_part(dtype));
    double vectors = multiply_adds(&p, p.block[0], p.block[1]) / per_vector;
    lapack_parallel_run(s, &(parallel_loop){.count = count,
                                            .unit_nanoseconds = 2 * VECTOR_COST * vectors,
                                            .run = multiply_range,
                                            .context = &p});
    return true;
}
