/* Matrix products: tiny ones in lanes, small ones directly, large ones by BLAS, and the rest in
 * blocks. */
#include "devices/cpu/product.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/parallel.h"
#include "devices/cpu/lane_choice.h"

enum {
    LARGEST_GROUP_BYTES = 1 << 20,
    LARGEST_DIRECT_BYTES = 32 << 10,    /* of a matrix that is read many times */
    LARGEST_STREAMED_BYTES = 256 << 10, /* of one that is read once, by one thread */
    RUN_BYTES = 16 << 10,
    LONGEST_DIRECT_ITEM = 2 * MILLISECOND,
    WORTH_PLANNING_BLOCKS = 1000 /* nanoseconds */
};

typedef struct {
    const cpu_job *job;
    int64_t m, n, depth, size;
    double lanes_per_vector;
} shapes;

static double elements_of(shapes p) {
    return (double)p.m * (double)p.n + ((double)p.m + (double)p.n) * (double)p.depth;
}

/* In lanes */

static double lanes_nanoseconds(shapes p) {
    const lane_table *table = p.job->isa->lanes[p.job->outputs[0]->dtype];
    if (!table || p.depth > PRODUCT_DEPTH ||
        elements_of(p) * table->width * (double)p.size > LARGEST_GROUP_BYTES)
        return INFINITY;
    double vectors = (double)(p.m * p.n * p.depth) / p.lanes_per_vector;
    double item = 2 * VECTOR_COST * vectors + PACKING_COST * elements_of(p);
    return item * (double)round_up(p.job->item_count, table->width);
}

static void multiply_in_lanes(lw_scope *s, shapes p) {
    const region *whole = p.job->region;
    region r;
    region_init(s, &r, 2, 1);
    for (int i = 0; i < 3 && scope_ok(s); i++) {
        const slot *model = whole->steps->slots[i];
        *(i < 2 ? &r.inputs[i] : r.outputs) = region_slot_like(s, &r, model->dtype, model);
    }
    lane_problem problem = {.m = (int)p.m, .n = (int)p.n, .depth = (int)p.depth};
    if (scope_ok(s)) region_lanes(s, &r, LANE_MATMUL, problem, 2, r.inputs, 1, r.outputs);
    cpu_job tiled = *p.job;
    tiled.region = &r;
    if (scope_ok(s)) run_tiles(s, &tiled);
    region_destroy(&r);
}

/* Directly */

static const int64_t *matrix_strides(const lw_array *x) { return x->strides + x->rank - 2; }

/* An exact dtype goes an entry at a time. A cancel waits for the item, so that must be short. */
static double exact_item_nanoseconds(shapes p) {
    double nanoseconds = SCALAR_COST * (double)p.m * (double)p.n * (double)(p.depth + 1);
    return nanoseconds < LONGEST_DIRECT_ITEM ? nanoseconds : INFINITY;
}

/* A few rows cannot hide the latency of their multiply-adds, and each row is then stored. */
static double direct_item_nanoseconds(shapes p) {
    const cpu_job *job = p.job;
    if (dtype_is(job->outputs[0]->dtype, KINDS_EXACT)) return exact_item_nanoseconds(p);
    int64_t largest_a =
        (double)p.n <= p.lanes_per_vector ? LARGEST_STREAMED_BYTES : LARGEST_DIRECT_BYTES;
    if (!job->isa->loops[job->outputs[0]->dtype]->direct_product || p.depth > PRODUCT_DEPTH ||
        (p.n > 1 && matrix_strides(job->inputs[1])[1] != p.size) ||
        p.m > largest_a / p.size / p.depth || p.n > LARGEST_DIRECT_BYTES / p.size / p.depth)
        return INFINITY;
    double vectors =
        (double)(larger(p.m, 4) * (p.depth + 3)) * ceil((double)p.n / p.lanes_per_vector);
    return VECTOR_COST * vectors;
}

typedef struct {
    void (*kernel)(const product_run *run);
    product_run first; /* of one item, the batch's first */
    layout a_items, b_items;
    int64_t c_item, longest_run;
} direct_plan;

static void multiply_range(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const direct_plan *plan = context;
    product_run run = plan->first;
    cursor a, b;
    cursor_seek(&a, &plan->a_items, begin);
    cursor_seek(&b, &plan->b_items, begin);
    for (int64_t item = begin; item < end; item += run.count) {
        run.count = smaller(smaller(end - item, plan->longest_run),
                            smaller(cursor_run(&a), cursor_run(&b)));
        run.a = plan->first.a + a.offset;
        run.b = plan->first.b + b.offset;
        run.c = plan->first.c + item * plan->c_item;
        plan->kernel(&run);
        cursor_advance(&a, run.count);
        cursor_advance(&b, run.count);
    }
}

static void multiply_directly(lw_scope *s, shapes p, double item_nanoseconds) {
    const cpu_job *job = p.job;
    const lw_array *a = job->inputs[0], *b = job->inputs[1], *c = job->outputs[0];
    layout_axis storage[2][LW_MAX_RANK];
    direct_plan plan = {
        .kernel = job->isa->loops[c->dtype]->direct_product,
        .a_items = broadcast_layout(storage[0], a, 2, job->batch_rank, job->batch_shape),
        .b_items = broadcast_layout(storage[1], b, 2, job->batch_rank, job->batch_shape),
        .c_item = p.m * p.n * p.size,
        .longest_run = 1 + RUN_BYTES / ((int64_t)elements_of(p) * p.size)};
    plan.first = (product_run){.m = p.m,
                               .n = p.n,
                               .depth = p.depth,
                               .a = a->data,
                               .b = b->data,
                               .c = c->data,
                               .a_item = plan.a_items.axes[0].stride,
                               .a_row = matrix_strides(a)[0],
                               .a_column = matrix_strides(a)[1],
                               .b_item = plan.b_items.axes[0].stride,
                               .b_row = matrix_strides(b)[0],
                               .b_column = matrix_strides(b)[1]};
    /* A short sum takes less time than storing it does. */
    double storing = 0.03 * (double)plan.c_item;
    parallel_run(s, &(parallel_loop){.count = job->item_count,
                                     .unit_nanoseconds = fmax(item_nanoseconds, storing),
                                     .run = multiply_range,
                                     .context = &plan});
}

/* Such products make up the functions of a rectangular matrix whose bits do not depend on the
 * batch. BLAS would get them only as a batch that shares a factor, and gains little unless it is
 * complex. */
static bool is_thin_and_real(shapes p) {
    const int64_t side = LARGEST_INDEPENDENT_SIDE;
    return (p.m > side) + (p.n > side) + (p.depth > side) <= 1 &&
           larger(larger(p.m, p.n), p.depth) <= PRODUCT_DEPTH &&
           !dtype_is(p.job->outputs[0]->dtype, KIND_COMPLEX);
}

void run_product(lw_scope *s, const cpu_job *job) {
    const int64_t *a = job->region->inputs[0]->shape, *b = job->region->inputs[1]->shape;
    lw_array *result = job->outputs[0];
    int size = dtype_size(result->dtype);
    shapes p = {job, a[0], b[1], a[1], size, (double)job->isa->pack->vector_bytes / size};
    if (p.depth == 0) {
        memset(result->data, 0, (size_t)(array_size(result) * size));
        return;
    }
    bool is_small = larger(larger(p.m, p.n), p.depth) <= LARGEST_INDEPENDENT_SIDE;
    if (!is_small && !is_thin_and_real(p) && multiply_by_blas(s, job)) return;
    /* Complex products round differently in lanes and in blocks, so the batch must have no say. */
    if (dtype_is(result->dtype, KIND_COMPLEX)) {
        if (is_small)
            multiply_in_lanes(s, p);
        else
            multiply_in_blocks(s, job, INFINITY);
        return;
    }
    double in_lanes = lanes_nanoseconds(p), direct_item = direct_item_nanoseconds(p);
    double directly = direct_item * (double)job->item_count;
    double best = in_lanes < directly ? in_lanes : directly;
    if (best > WORTH_PLANNING_BLOCKS && multiply_in_blocks(s, job, best)) return;
    if (in_lanes < directly)
        multiply_in_lanes(s, p);
    else
        multiply_directly(s, p, direct_item);
}
