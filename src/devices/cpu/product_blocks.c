/* Large products, in blocks that fit in cache, with vectors running along a row of the result. */
#include "base/block.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/product.h"
#include "lanewise/runtime.h"

enum { BLOCK_HEIGHT = 128, BLOCK_ROW_BYTES = 1024, STRIP_HEIGHT = 16 };

/* One operand. Its port's items are its free axes: its own matrix axis, and every batch axis that
 * the other operand lacks. So a shared matrix times a batch is one large product. */
typedef struct {
    port source;
    layout in_result; /* the same free axes, with the result's strides */
    layout batch;     /* the axes that both operands have */
    int64_t length;
} factor;

typedef struct {
    factor left, right; /* of the result's transpose, if that makes the rows longer */
    layout result_batch;
    char *result;
    const loop_table *loops;
    int size;
    int64_t depth, block_height, block_width, blocks_down, blocks_across;
    int64_t panels_offset, strip_offset; /* in the scratch, after the block of sums */
} product;

static int64_t offset_at(const layout *l, int64_t position) {
    int64_t offset;
    layout_offsets(l, position, 1, &offset);
    return offset;
}

static port port_of_item(const factor *f, int64_t item) {
    port p = f->source;
    p.data += offset_at(&f->batch, item);
    return p;
}

/* A matrix for the kernel, with strides in elements. */
typedef struct {
    char *data;
    int64_t row, column;
} patch;

static bool is_adjacent(const layout *l, int size) {
    return l->rank == 1 && l->axes[0].stride == size;
}

/* Rows of the left factor. The kernel reads them where they lie if their terms are adjacent, and
 * there are no fewer than it takes at once. */
static patch left_strip(const product *p, const port *left, window w, char *room) {
    int64_t stride = left->items.axes[0].stride;
    if (is_adjacent(&left->core, p->size) && left->items.rank == 1 && stride % p->size == 0 &&
        w.item_count % p->loops->product_rows == 0)
        return (patch){left->data + w.first_item * stride + w.first_row * p->size, stride / p->size,
                       1};
    port_load(left, w, room);
    return (patch){room, 1, w.pitch};
}

/* Adds one range of terms, the rows of the window `rows`, to the block of sums. */
static void multiply_slab(const product *p, const port *left, const port *right, window rows,
                          window columns, patch sums, char *scratch) {
    const int64_t size = p->size, depth = rows.row_count, panel_width = p->loops->product_columns;
    char *panels = scratch + p->panels_offset;
    for (int64_t j = 0; j < columns.item_count; j += panel_width) {
        window panel = {columns.first_item + j, smaller(panel_width, columns.item_count - j),
                        rows.first_row, depth, panel_width};
        port_load(right, panel, panels + j * depth * size);
    }
    for (int64_t top = 0; top < rows.item_count; top += STRIP_HEIGHT) {
        int64_t height = smaller(STRIP_HEIGHT, rows.item_count - top);
        window wanted = {rows.first_item + top, height, rows.first_row, depth, STRIP_HEIGHT};
        patch strip = left_strip(p, left, wanted, scratch + p->strip_offset);
        product_block part = {.depth = depth,
                              .a_row = strip.row,
                              .a_column = strip.column,
                              .c_row = sums.row,
                              .adds = rows.first_row > 0};
        for (int64_t j = 0; j < columns.item_count; j += panel_width)
            for (int64_t i = 0; i < height; i += p->loops->product_rows) {
                part.a = strip.data + i * strip.row * size;
                part.b = panels + j * depth * size;
                part.c = sums.data + ((top + i) * sums.row + j) * size;
                p->loops->product(&part);
            }
    }
}

/* Whether the kernel can write a block straight to the result, without going past its edges. */
static bool sums_in_place(const product *p, window rows, window columns) {
    return p->left.in_result.rank == 1 && is_adjacent(&p->right.in_result, p->size) &&
           rows.item_count % p->loops->product_rows == 0 &&
           columns.item_count % p->loops->product_columns == 0;
}

static void multiply_block(const product *p, int64_t unit, worker *self) {
    int64_t across = unit % p->blocks_across, down = unit / p->blocks_across % p->blocks_down;
    int64_t item = unit / p->blocks_across / p->blocks_down;
    window rows = {.first_item = down * p->block_height};
    window columns = {.first_item = across * p->block_width};
    rows.item_count = smaller(p->block_height, p->left.length - rows.first_item);
    columns.item_count = smaller(p->block_width, p->right.length - columns.first_item);

    char *result = p->result + offset_at(&p->result_batch, item);
    bool is_in_place = sums_in_place(p, rows, columns);
    patch sums = {self->scratch, p->block_width, 1};
    if (is_in_place) {
        int64_t stride = p->left.in_result.axes[0].stride;
        sums.data = result + rows.first_item * stride + columns.first_item * p->size;
        sums.row = stride / p->size;
    }
    port left = port_of_item(&p->left, item), right = port_of_item(&p->right, item);
    for (; rows.first_row < p->depth; rows.first_row += PRODUCT_DEPTH) {
        if (rows.first_row > 0 && worker_should_stop(self)) return;
        rows.row_count = smaller(PRODUCT_DEPTH, p->depth - rows.first_row);
        multiply_slab(p, &left, &right, rows, columns, sums, self->scratch);
    }
    if (is_in_place) return;

    int64_t row_offsets[BLOCK_HEIGHT];
    layout_offsets(&p->left.in_result, rows.first_item, rows.item_count, row_offsets);
    for (int64_t i = 0; i < rows.item_count; i++)
        layout_scatter(&p->right.in_result, result + row_offsets[i], p->size, columns.first_item,
                       columns.item_count, sums.data + i * sums.row * p->size);
}

static void multiply_range(const void *context, int64_t begin, int64_t end, worker *self) {
    for (int64_t unit = begin; unit < end; unit++) multiply_block(context, unit, self);
}

static int64_t batch_stride(const cpu_job *job, int side, int axis) {
    return broadcast_stride(job->inputs[side], 2, job->batch_rank, axis);
}

/* The operand that owns a batch axis alone: 0, 1, or -1 for neither. */
static int owner_of(const cpu_job *job, int axis) {
    if (batch_stride(job, 1, axis) == 0) return 0;
    return batch_stride(job, 0, axis) == 0 ? 1 : -1;
}

static layout empty_layout(layout_axis **storage, const cpu_job *job) {
    layout l = layout_begin(*storage);
    *storage += job->batch_rank + 1;
    return l;
}

static factor describe_factor(lw_scope *s, const cpu_job *job, int side, layout_axis **storage) {
    const lw_array *x = job->inputs[side], *result = job->outputs[0];
    int own_axis = x->rank - 2 + side, summed_axis = x->rank - 1 - side;
    factor f = {.in_result = empty_layout(storage, job), .batch = empty_layout(storage, job)};
    layout free_axes = empty_layout(storage, job), summed = empty_layout(storage, job);
    layout_add_outer(&summed, x->shape[summed_axis], x->strides[summed_axis]);
    layout_add_outer(&free_axes, x->shape[own_axis], x->strides[own_axis]);
    layout_add_outer(&f.in_result, x->shape[own_axis], result->strides[job->batch_rank + side]);
    for (int axis = job->batch_rank - 1; axis >= 0; axis--) {
        int64_t size = job->batch_shape[axis], stride = batch_stride(job, side, axis);
        int owner = owner_of(job, axis);
        if (owner < 0) layout_add_outer(&f.batch, size, stride);
        if (owner != side) continue;
        layout_add_outer(&free_axes, size, stride);
        layout_add_outer(&f.in_result, size, result->strides[axis]);
    }
    f.source =
        port_new(s, job->memory, job->isa->pack, x->data, dtype_size(x->dtype), free_axes, summed);
    f.length = layout_size(&free_axes);
    return f;
}

static bool plan_blocks(lw_scope *s, const cpu_job *job, product *p) {
    enum { LAYOUT_COUNT = 9 };
    layout_axis *storage =
        arena_allocate(s, job->memory, LAYOUT_COUNT * (job->batch_rank + 1L), sizeof *storage);
    if (!storage) return false;
    const lw_array *result = job->outputs[0];
    factor a = describe_factor(s, job, 0, &storage), b = describe_factor(s, job, 1, &storage);
    const loop_table *loops = job->isa->loops[result->dtype];
    bool transposed = b.length <= loops->product_rows && a.length > b.length;
    *p = (product){.left = transposed ? b : a,
                   .right = transposed ? a : b,
                   .result_batch = empty_layout(&storage, job),
                   .result = result->data,
                   .loops = loops,
                   .size = dtype_size(result->dtype),
                   .depth = a.source.rows};
    for (int axis = job->batch_rank - 1; axis >= 0; axis--)
        if (owner_of(job, axis) < 0)
            layout_add_outer(&p->result_batch, job->batch_shape[axis], result->strides[axis]);

    p->block_height = smaller(BLOCK_HEIGHT, round_up(p->left.length, loops->product_rows));
    p->block_width =
        smaller(BLOCK_ROW_BYTES / p->size, round_up(p->right.length, loops->product_columns));
    p->blocks_across = divide_up(p->right.length, p->block_width);
    /* Lower blocks, if that gives each thread one. */
    int64_t others = layout_size(&p->result_batch) * p->blocks_across;
    int64_t share = divide_up(p->left.length, divide_up(lw_get_num_threads(), others));
    p->block_height = smaller(p->block_height, round_up(share, 2 * STRIP_HEIGHT));
    p->blocks_down = divide_up(p->left.length, p->block_height);
    int64_t row_bytes = p->block_width * p->size;
    p->panels_offset = round_up(p->block_height * row_bytes, BLOCK_ALIGNMENT);
    p->strip_offset = p->panels_offset + smaller(p->depth, PRODUCT_DEPTH) * row_bytes;
    return scope_ok(s);
}

static double block_nanoseconds(const cpu_job *job, const product *p) {
    const double per_row = 6, per_block = 100;
    double height = (double)p->block_height, width = (double)p->block_width;
    double depth = (double)p->depth;
    double vectors = height * width * depth * p->size / job->isa->pack->vector_bytes;
    return VECTOR_COST * vectors + PACKING_COST * (height + width) * depth +
           per_row * (height + depth) + per_block;
}

bool multiply_in_blocks(lw_scope *s, const cpu_job *job, double nanoseconds) {
    product p;
    if (!plan_blocks(s, job, &p)) return true;
    parallel_loop blocks = {.count = layout_size(&p.result_batch) * p.blocks_down * p.blocks_across,
                            .unit_nanoseconds = block_nanoseconds(job, &p),
                            .scratch_size = p.strip_offset +
                                            smaller(p.depth, PRODUCT_DEPTH) * STRIP_HEIGHT * p.size,
                            .run = multiply_range,
                            .context = &p};
    if ((double)blocks.count * blocks.unit_nanoseconds > nanoseconds) return false;
    parallel_run(s, &blocks);
    return true;
}
