/* Reductions. A tile is folded in halves, which is pairwise summation and needs only the ordinary
 * elementwise loop, whatever the pitch. A long core is cut into blocks, and the blocks' results are
 * reduced in turn. The order of operations never depends on the number of threads. */
#include <string.h>

#include "base/block.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/run.h"

enum {
    TILE_ELEMENTS = 8192,
    SHORT_CORE = 256, /* up to here a core is one block, so its result ignores layout and batch */
    WIDEST_TILE = 1024
};

typedef struct {
    port source;
    int64_t item_count;
    map_loop convert; /* NULL if the source has the result's dtype */
    map_loop combine;
    int size;
    int64_t pitch, block_rows, tile_count, block_count;
    int64_t staging_offset; /* where unconverted elements land in the scratch */
    char *results;          /* [block][item] */
} reduction;

static void reduce_window(const reduction *pass, window w, char *scratch, char *result) {
    void *loaded = pass->convert ? scratch + pass->staging_offset : scratch;
    port_load(&pass->source, w, loaded);
    if (pass->convert) pass->convert(scratch, &loaded, w.row_count * w.pitch);
    for (int64_t rows = w.row_count; rows > 1;) {
        int64_t half = rows / 2;
        rows -= half;
        pass->combine(scratch, (void *[]){scratch, scratch + rows * w.pitch * pass->size},
                      half * w.pitch);
    }
    memcpy(result, scratch, (size_t)(w.item_count * pass->size));
}

static void reduce_range(const void *context, int64_t begin, int64_t end, worker *self) {
    const reduction *pass = context;
    bool by_row = pass->source.moves_by_row; /* either way, units follow the order of memory */
    for (int64_t unit = begin; unit < end; unit++) {
        int64_t tile = by_row ? unit % pass->tile_count : unit / pass->block_count;
        int64_t index = by_row ? unit / pass->tile_count : unit % pass->block_count;
        window w = {.first_item = tile * pass->pitch, .first_row = index * pass->block_rows};
        w.item_count = w.pitch = smaller(pass->pitch, pass->item_count - w.first_item);
        w.row_count = smaller(pass->block_rows, pass->source.rows - w.first_row);
        reduce_window(pass, w, self->scratch,
                      pass->results + (index * pass->item_count + w.first_item) * pass->size);
    }
}

static void choose_tile(reduction *pass) {
    const port *source = &pass->source;
    int64_t pitch = 1;
    if (source->moves_by_row)
        pitch =
            source->rows <= SHORT_CORE ? larger(TILE_ELEMENTS / source->rows, 256) : WIDEST_TILE;
    else if (source->rows <= SHORT_CORE || !source->is_dense)
        pitch = clamp(TILE_ELEMENTS / source->rows / 32 * 32, 32, TRANSPOSED_PITCH_LIMIT);
    pass->pitch = smaller(pitch, pass->item_count);
    pass->block_rows = source->rows <= SHORT_CORE
                           ? source->rows
                           : smaller(source->rows, larger(TILE_ELEMENTS / pass->pitch, 32));
    pass->tile_count = divide_up(pass->item_count, pass->pitch);
    pass->block_count = divide_up(source->rows, pass->block_rows);
}

/* Each level has at most 1/32 of the rows of the one before, so this recursion is shallow. */
static void reduce_into(lw_scope *s, const cpu_job *job, reduction pass, char *output) {
    choose_tile(&pass);
    int64_t row_bytes = pass.item_count * pass.size, elements = pass.pitch * pass.block_rows;
    block partial = {0};
    if (pass.block_count > 1)
        partial = block_allocate(s, saturating_multiply(pass.block_count, row_bytes));
    pass.results = pass.block_count > 1 ? partial.data : output;
    pass.staging_offset = round_up(elements * pass.size, BLOCK_ALIGNMENT);
    int64_t staging_size = pass.convert ? elements * pass.source.size : 0;
    parallel_run(s, &(parallel_loop){.count = pass.tile_count * pass.block_count,
                                     .unit_nanoseconds = 20 + 0.03 * (double)(elements * pass.size),
                                     .scratch_size = pass.staging_offset + staging_size,
                                     .run = reduce_range,
                                     .context = &pass});
    if (pass.block_count > 1 && scope_ok(s)) {
        layout_axis items = {pass.item_count, pass.item_count > 1 ? pass.size : 0};
        layout_axis blocks = {pass.block_count, row_bytes};
        pass.source = port_new(s, job->memory, job->isa->pack, partial.data, pass.size,
                               (layout){1, &items}, (layout){1, &blocks});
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
                      .item_count = job->item_count,
                      .convert =
                          input->dtype == output->dtype ? NULL : loops->convert_from[input->dtype],
                      .combine = loops->map[op],
                      .size = dtype_size(output->dtype)};
    if (scope_ok(s)) reduce_into(s, job, pass, job->outputs[0]->data);
}
