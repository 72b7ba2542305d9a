/* Reductions. A tile is folded in halves, which is pairwise summation and needs only the ordinary
 * elementwise loop, whatever the pitch. A long core is cut into blocks, and the blocks' results are
 * reduced in turn. The order of operations never depends on the number of threads. */
#include "base/block.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/run.h"

enum {
    TILE_ELEMENTS = 8192,
    SHORT_CORE = 256, /* up to here a core is one block, so its result ignores layout and batch */
    FEW_LINKED = 8,
    WIDEST_TILE = 1024
};

typedef struct {
    map_loop convert; /* NULL if the source has the result's dtype */
    map_loop combine;
    int size;
    /* An item of the source holds `linked` reductions, element by element in turn. */
    port source;
    int64_t item_count, linked, length;
    port results; /* the items of each block in turn */
    int64_t pitch, block_length, tile_count, block_count;
    int64_t staging_offset; /* where unconverted elements land in the scratch */
} reduction;

static void fold(const reduction *pass, window w, char *scratch) {
    void *loaded = pass->convert ? scratch + pass->staging_offset : scratch;
    port_load(&pass->source, w, loaded);
    if (pass->convert) pass->convert(scratch, &loaded, w.row_count * w.pitch);
    int64_t width = pass->linked * w.pitch;
    for (int64_t length = w.row_count / pass->linked; length > 1;) {
        int64_t half = length / 2;
        length -= half;
        pass->combine(scratch, (void *[]){scratch, scratch + length * width * pass->size},
                      half * width);
    }
}

static void reduce_range(const void *context, int64_t begin, int64_t end, worker *self) {
    const reduction *pass = context;
    bool by_row = pass->source.moves_by_row; /* either way, units follow the order of memory */
    for (int64_t unit = begin; unit < end; unit++) {
        int64_t tile = by_row ? unit % pass->tile_count : unit / pass->block_count;
        int64_t index = by_row ? unit / pass->tile_count : unit % pass->block_count;
        int64_t first = tile * pass->pitch, count = smaller(pass->pitch, pass->item_count - first);
        int64_t start = index * pass->block_length;
        int64_t length = smaller(pass->block_length, pass->length - start);
        fold(pass, (window){first, count, start * pass->linked, length * pass->linked, count},
             self->scratch);
        port_store(&pass->results,
                   (window){index * pass->item_count + first, count, 0, pass->linked, count},
                   self->scratch);
    }
}

/* In the mean of each cloud of points, the coordinates are items that lie between one another's
 * elements. Joined into one item, they are a dense piece of memory that can be moved by vectors. */
static void link_items(lw_scope *s, const cpu_job *job, reduction *pass) {
    const port *p = &pass->source;
    layout_axis inner = p->items.axes[0];
    if (p->items.rank == 1 || inner.size > FEW_LINKED || inner.stride != p->size || p->rows == 1)
        return;
    layout_axis *axes = arena_allocate(s, job->memory, p->core.rank + 1, sizeof *axes);
    if (!axes) return;
    layout core = layout_begin(axes), items = {p->items.rank - 1, p->items.axes + 1};
    layout_add_outer(&core, inner.size, inner.stride);
    for (int i = 0; i < p->core.rank; i++)
        layout_add_outer(&core, p->core.axes[i].size, p->core.axes[i].stride);
    pass->source = port_new(s, job->memory, p->pack, p->data, p->size, items, core);
    pass->linked = inner.size;
    pass->item_count /= inner.size;
}

static void choose_tile(reduction *pass) {
    const port *source = &pass->source;
    bool is_short = pass->length <= SHORT_CORE;
    int64_t pitch = 1, fitting = TILE_ELEMENTS / source->rows;
    if (source->moves_by_row && pass->linked == 1)
        pitch = is_short ? larger(fitting, 256) : WIDEST_TILE;
    else if (is_short || !source->is_dense)
        pitch = clamp(fitting / 32 * 32, 32, TRANSPOSED_PITCH_LIMIT);
    pass->pitch = smaller(pitch, pass->item_count);
    int64_t longest = larger(TILE_ELEMENTS / (pass->pitch * pass->linked), 32);
    pass->block_length = is_short ? pass->length : smaller(pass->length, longest);
    pass->tile_count = divide_up(pass->item_count, pass->pitch);
    pass->block_count = divide_up(pass->length, pass->block_length);
}

static port port_of_rows(lw_scope *s, const cpu_job *job, char *data, int size,
                         layout_axis axes[2]) {
    return port_new(s, job->memory, job->isa->pack, data, size, (layout){1, &axes[0]},
                    (layout){1, &axes[1]});
}

/* Each level is at most 1/32 as long as the one before, so this recursion is shallow. */
static void reduce_into(lw_scope *s, const cpu_job *job, reduction pass, char *output) {
    pass.item_count = job->item_count;
    pass.linked = 1;
    pass.length = pass.source.rows;
    link_items(s, job, &pass);
    choose_tile(&pass);

    int64_t block_bytes = job->item_count * pass.size;
    bool is_last = pass.block_count == 1;
    block partial = {0};
    if (!is_last) partial = block_allocate(s, saturating_multiply(pass.block_count, block_bytes));
    layout_axis written[] = {{pass.block_count * pass.item_count, pass.linked * pass.size},
                             {pass.linked, pass.size}};
    pass.results = port_of_rows(s, job, is_last ? output : partial.data, pass.size, written);

    int64_t elements = pass.pitch * pass.linked * pass.block_length;
    pass.staging_offset = round_up(elements * pass.size, BLOCK_ALIGNMENT);
    int64_t staging_size = pass.convert ? elements * pass.source.size : 0;
    parallel_run(s, &(parallel_loop){.count = pass.tile_count * pass.block_count,
                                     .unit_nanoseconds = 20 + 0.03 * (double)(elements * pass.size),
                                     .scratch_size = pass.staging_offset + staging_size,
                                     .run = reduce_range,
                                     .context = &pass});
    if (!is_last && scope_ok(s)) {
        layout_axis read[] = {{job->item_count, job->item_count > 1 ? pass.size : 0},
                              {pass.block_count, block_bytes}};
        pass.source = port_of_rows(s, job, partial.data, pass.size, read);
        pass.convert = NULL;
        reduce_into(s, job, pass, output);
    }
    block_free(partial);
}

/* An empty sum is 0 and an empty product is 1. The other operations are never asked for one. */
static void fill_with_identity(lw_scope *s, scalar_op op, lw_array *output) {
    double identity[2];
    cpu_convert_number(LW_BOOL, &(bool){op == OP_MULTIPLY}, output->dtype, identity);
    cpu_copy(s, array_literal(s, output->dtype, identity), output);
}

void run_reduce(lw_scope *s, const cpu_job *job) {
    const slot *input = job->region->inputs[0], *output = job->region->outputs[0];
    const loop_table *loops = job->isa->loops[output->dtype];
    scalar_op op = job->steps->op;
    if (input->rows == 0) {
        fill_with_identity(s, op, job->outputs[0]);
        return;
    }
    reduction pass = {.source = job_port(s, job, job->inputs[0], input->rank),
                      .convert =
                          input->dtype == output->dtype ? NULL : loops->convert_from[input->dtype],
                      .combine = loops->map[op],
                      .size = dtype_size(output->dtype)};
    if (scope_ok(s)) reduce_into(s, job, pass, job->outputs[0]->data);
}
