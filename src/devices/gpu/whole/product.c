/* Matrix products: by cuBLAS if they are large and it is there, else in tiles or entry by entry. */
#include "devices/gpu/libraries/blas.h"
#include "devices/gpu/whole/launch.h"
#include "devices/gpu/whole/operands.h"
#include "devices/gpu/whole/steps.h"

enum {
    LARGEST_SMALL_SIDE = 16,
    SHORTEST_TILED_SIDE = 16,
    SHORTEST_TILED_SUM = 4,
    GROUP_SIZE = TILE_THREADS * TILE_THREADS,
    ENOUGH_THREADS = 1 << 16 /* with fewer, long sums are cut into pieces */
};

static product_factor factor_of(const gpu_job *job, const lw_array *x, int line_axis) {
    const int64_t *shape = x->shape + x->rank - 2, *strides = x->strides + x->rank - 2;
    return (product_factor){batch_walk(job, x, 2), shape[line_axis], strides[line_axis],
                            strides[1 - line_axis]};
}

static int64_t inner_size(const walk *w, int64_t item_count) {
    return w->sizes[0] ? w->sizes[0] : item_count;
}

/* Leaves every count-th position. `count` divides the innermost size. */
static void thin_out(walk *w, int64_t count) {
    w->strides[0] *= count;
    w->sizes[0] /= count;
    if (w->sizes[0] == 1)
        *w = (walk){
            w->start, {w->sizes[1], w->sizes[2]}, {w->strides[1], w->strides[2], w->strides[3]}};
}

/* Neighbouring items that share their b are one taller matrix, if its rows are evenly spaced. */
static void stack_rows(product_plan *p) {
    product_factor *a = &p->a;
    int64_t own = inner_size(&a->items, p->item_count), step = a->items.strides[0];
    int64_t sharing = inner_size(&p->b.items, p->item_count), count = smaller(own, sharing);
    if (count == 1 || p->b.items.strides[0] != 0 || larger(own, sharing) % count != 0) return;
    if (a->line_count == 1) a->line_stride = step;
    if (step != saturating_multiply(a->line_count, a->line_stride)) return;
    a->line_count *= count;
    p->item_count /= count;
    thin_out(&a->items, count);
    thin_out(&p->b.items, count);
}

/* One column lies in memory as one row does, so the factors of c^T = b^T a^T give it too. */
static void transpose(product_plan *p, const lw_array **factors) {
    product_factor a = p->a;
    p->a = p->b;
    p->b = a;
    const lw_array *first = factors[0];
    factors[0] = factors[1];
    factors[1] = first;
}

static gpu_kernel *tiled_kernel(lw_scope *s, const product_plan *p, const lw_array *result) {
    if (smaller(p->a.line_count, p->b.line_count) < SHORTEST_TILED_SIDE ||
        p->depth < SHORTEST_TILED_SUM)
        return NULL;
    gpu_kernel *kernel = ring_kernel(s, result->device, "tiled_product", result->dtype);
    return kernel && gpu_largest_group(kernel) >= GROUP_SIZE ? kernel : NULL;
}

static void multiply(lw_scope *s, product_plan p, const lw_array *a, const lw_array *b,
                     lw_array *result) {
    gpu_kernel *tiled = tiled_kernel(s, &p, result);
    int64_t entries = array_size(result), size = dtype_size(result->dtype);
    int64_t tiles =
        p.item_count * divide_up(p.a.line_count, TILE_SIDE) * divide_up(p.b.line_count, TILE_SIDE);
    int64_t wanted = larger(1, ENOUGH_THREADS / (tiled ? tiles * GROUP_SIZE : entries));
    p.span = round_up(larger(1, divide_up(p.depth, wanted)), PRODUCT_CHAIN);
    p.piece_count = larger(1, divide_up(p.depth, p.span));

    lw_array *pieces = result;
    if (p.piece_count > 1)
        pieces = scratch_array(s, result->device, result->dtype, p.piece_count * entries);
    p.result = start_of(pieces);
    if (tiled)
        launch_groups(s, tiled, p.piece_count * tiles, GROUP_SIZE, ARGUMENTS(p, a, b, pieces));
    else
        launch_threads(s, ring_kernel(s, result->device, "product", result->dtype),
                       p.piece_count * entries, ARGUMENTS(p, a, b, pieces));
    list_set sums = {even_walk(size), entries, p.piece_count, entries * size};
    if (p.piece_count > 1) reduce_lists(s, OP_ADD, pieces, sums, result);
}

void gpu_product(lw_scope *s, const gpu_job *job) {
    const lw_array *factors[] = {walkable(s, job, job->inputs[0], 2, 0),
                                 walkable(s, job, job->inputs[1], 2, 0)};
    if (!scope_ok(s)) return;
    product_plan p = {factor_of(job, factors[0], 0), factor_of(job, factors[1], 1), job->item_count,
                      job->region->inputs[0]->shape[1]};
    /* The bits of a small product must not depend on its batch, which may be stacked into it. */
    bool is_small = larger(larger(p.a.line_count, p.b.line_count), p.depth) <= LARGEST_SMALL_SIDE;
    stack_rows(&p);
    if (p.b.line_count == 1) {
        transpose(&p, factors);
        stack_rows(&p);
    }
    if (is_small || !multiply_by_cublas(s, &p, factors[0], factors[1], job->outputs[0]))
        multiply(s, p, factors[0], factors[1], job->outputs[0]);
}
