/* Running a planned region, one tile of the batch at a time. */
#include "base/checked.h"
#include "base/lapack/threads.h"
#include "devices/cpu/tile_steps.h"

static char *own_rows(const tile_plan *plan, const slot *value, const worker *self) {
    return self->scratch + plan->slots_offset + value->offset * plan->tile_size;
}

static window all_rows(window w, const port *p) {
    w.row_count = p->rows;
    return w;
}

/* Points a slot at its array, where that saves a copy. Wide lane kernels need aligned rows, so they
 * always get the tile's own. Returns whether it is those. */
static bool place(const tile_plan *plan, const slot *value, const port *p, window w, worker *self) {
    char *in_place = plan->is_row_wise       ? port_item_in_place(p, w.first_item)
                     : plan->group_size == 1 ? port_in_place(p, w)
                                             : NULL;
    ((tile_state *)self->scratch)->rows[value->number] =
        in_place ? in_place : own_rows(plan, value, self);
    return !in_place;
}

static char *band_of(const tile_plan *plan, int input, const worker *self) {
    bool crosses = plan->crossings && plan->crossings[input].source.data;
    return crosses ? self->scratch + plan->crossings[input].offset : NULL;
}

/* Returns whether what all items share is still in the tile. */
static bool set_pitch(const tile_plan *plan, tile_state *state, int64_t pitch) {
    bool remains = plan->is_elementwise ? state->longest_pitch >= pitch : state->pitch == pitch;
    state->pitch = pitch;
    state->longest_pitch = larger(state->longest_pitch, pitch);
    return remains;
}

static void load_inputs(const tile_plan *plan, window w, int64_t band_position,
                        bool shared_are_loaded, worker *self) {
    const region *r = plan->job.region;
    tile_state *state = (tile_state *)self->scratch;
    for (int i = 0; i < r->input_count; i++) {
        const port *p = &plan->ports[i];
        char *band = band_of(plan, i, self), **rows = &state->rows[r->inputs[i]->number];
        if (band)
            *rows = band + band_position * p->size;
        else if (!(shared_are_loaded && port_is_shared(p)) && place(plan, r->inputs[i], p, w, self))
            port_load(p, all_rows(w, p), *rows);
    }
}

static void run_tile(const tile_plan *plan, window w, int64_t band_position, worker *self) {
    const region *r = plan->job.region;
    const port *outputs = plan->ports + r->input_count;
    tile_state *state = (tile_state *)self->scratch;
    state->first_item = w.first_item;
    bool shared_remain = set_pitch(plan, state, w.pitch);
    load_inputs(plan, w, band_position, shared_remain, self);
    for (int i = 0; i < r->output_count; i++) place(plan, r->outputs[i], &outputs[i], w, self);
    if (!run_steps(plan, shared_remain && plan->keeps_shared, self)) return;
    for (int i = 0; i < r->output_count; i++) {
        char *rows = state->rows[r->outputs[i]->number];
        if (rows == own_rows(plan, r->outputs[i], self))
            port_store(&outputs[i], all_rows(w, &outputs[i]), rows);
    }
}

/* The items of the tile with this number, in the row that begins at `row_start`. */
static window tile_at(const tile_plan *plan, int64_t row_start, int64_t tile) {
    int64_t first = tile * plan->tile_size;
    int64_t count = smaller(plan->tile_size, plan->row_length - first);
    return (window){row_start + first, count,
                    .pitch = (count + plan->group_size - 1) & -plan->group_size};
}

static int64_t matrix_rows(const tile_plan *plan) {
    return plan->job.batch_shape[plan->job.batch_rank - 2];
}

/* A band's tiles are too short for the processor to notice them as streams. */
PREFETCHES void prefetch_tile_below(const tile_plan *plan, window w) {
    const region *r = plan->job.region;
    w.first_item += plan->row_length;
    for (int i = 0; i < r->input_count + r->output_count; i++) {
        const char *run = port_in_place(&plan->ports[i], w);
        if (run) prefetch_run(run, w.item_count * plan->ports[i].size);
    }
}

/* The last two axes of the batch are matrices. Each is cut into bands, numbered down the batch. */
static void run_band(const tile_plan *plan, int64_t band, int64_t tile, worker *self) {
    int64_t height = matrix_rows(plan), bands = divide_up(height, plan->band_rows);
    int64_t top = band % bands * plan->band_rows, rows = smaller(plan->band_rows, height - top);
    window w = tile_at(plan, (band / bands * height + top) * plan->row_length, tile);
    int64_t pitch = round_up(w.item_count, BAND_STEP);
    for (int i = 0; i < plan->job.region->input_count; i++) {
        if (!band_of(plan, i, self)) continue;
        cursor corner;
        cursor_seek(&corner, &plan->ports[i].items, w.first_item);
        port source = plan->crossings[i].source;
        source.data += corner.offset;
        port_load(&source, (window){0, w.item_count, 0, rows, pitch}, band_of(plan, i, self));
    }
    for (int64_t row = 0; row < rows; row++, w.first_item += plan->row_length) {
        if (row + 1 < rows) prefetch_tile_below(plan, w);
        run_tile(plan, w, row * pitch, self);
    }
}

/* The first tile loads what is shared and finds the arrays, and the chain goes on from there.
 * Returns the first tile that is left, which can only be a last one that is not full. */
static int64_t run_streamed(const tile_plan *plan, int64_t begin, int64_t end, worker *self) {
    lw_dtype dtype = plan->job.region->outputs[0]->dtype;
    int64_t bytes = plan->tile_size * dtype_size(dtype);
    end = smaller(end, plan->row_length / plan->tile_size);
    if (begin >= end) return begin;
    run_tile(plan, tile_at(plan, 0, begin), 0, self);
    plan->job.isa->chains[dtype]->run(plan->varying->chain, ((tile_state *)self->scratch)->rows,
                                      bytes, (end - begin) * bytes);
    return end;
}

static void run_range(const void *context, int64_t begin, int64_t end, worker *self) {
    const tile_plan *plan = context;
    if (self->is_fresh) {
        tile_state *state = (tile_state *)self->scratch;
        state->pitch = state->longest_pitch = 0;
        for (const slot *each = plan->job.region->slots; each; each = each->next)
            state->rows[each->number] = own_rows(plan, each, self);
    }
    if (plan->is_streamed) begin = run_streamed(plan, begin, end, self);
    int64_t tiles = divide_up(plan->row_length, plan->tile_size);
    for (int64_t unit = begin, row = begin / tiles, tile = begin % tiles; unit < end; unit++) {
        if (plan->crossings)
            run_band(plan, row, tile, self);
        else
            run_tile(plan, tile_at(plan, row * plan->row_length, tile), 0, self);
        if (++tile == tiles) tile = 0, row++;
    }
    if (plan->drain) plan->drain();
}

parallel_loop loop_over_tiles(const tile_plan *plan) {
    int64_t bands = plan->job.item_count / plan->row_length;
    if (plan->crossings)
        bands = bands / matrix_rows(plan) * divide_up(matrix_rows(plan), plan->band_rows);
    int64_t unit_items =
        smaller(plan->tile_size, round_up(plan->row_length, plan->group_size)) * plan->band_rows;
    return (parallel_loop){.count = bands * divide_up(plan->row_length, plan->tile_size),
                           .unit_nanoseconds = plan->item_nanoseconds * (double)unit_items,
                           .scratch_size = plan->scratch_size,
                           .run = run_range,
                           .context = plan};
}

void run_tiles(lw_scope *s, const cpu_job *job) {
    tile_plan plan;
    if (!tile_plan_make(s, job, &plan)) return;
    parallel_loop tiles = loop_over_tiles(&plan);
    (plan.calls_lapack ? lapack_parallel_run : parallel_run)(s, &tiles);
}
