/* Running a planned region, one tile of the batch at a time. */
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/tile_plan.h"

static bool should_stop(void *self) { return worker_should_stop(self); }

static void run_lanes(const tile_plan *plan, const planned_step *planned, const tile_state *state,
                      worker *self) {
    const region_step *lanes = planned->step;
    int64_t size = dtype_size(lanes->slots[0]->dtype);
    lane_group group = {.pitch = state->pitch,
                        .scratch = self->scratch + plan->kernel_offset,
                        .should_stop = plan->has_slow_kernel ? should_stop : NULL,
                        .context = self};
    for (int64_t item = 0; item < state->pitch; item += planned->lanes->width) {
        for (int i = 0; i < lanes->input_count + lanes->output_count; i++)
            group.arguments[i] = state->rows[lanes->slots[i]->number] + item * size;
        planned->lanes->kernels[lanes->kernel].run(lanes->problem, &group);
    }
}

static void run_loop(const tile_plan *plan, const planned_step *planned, const tile_state *state) {
    const region_step *map = planned->step;
    void *operands[3];
    for (int i = 0; i < map->input_count; i++) operands[i] = state->rows[map->slots[i]->number];
    const slot *result = map->slots[map->input_count];
    char *destination = state->rows[result->number];
    int64_t count = result->rows * state->pitch;
    if (planned->vectors)
        plan->job->isa->loops[result->dtype]->map_vectors(planned->vectors, map->input_count,
                                                          destination, operands, count);
    else
        planned->loop(destination, operands, count);
}

static char *own_rows(const tile_plan *plan, const slot *value, const worker *self) {
    return self->scratch + plan->slot_offsets[value->number];
}

/* Points a slot at its array, where that saves a copy. Lane kernels need aligned rows, so they
 * always get the tile's own. Returns whether it is those. */
static bool place(const tile_plan *plan, const slot *value, const port *p, window w, worker *self) {
    char *in_place = plan->group_size == 1 ? port_in_place(p, w) : NULL;
    ((tile_state *)self->scratch)->rows[value->number] =
        in_place ? in_place : own_rows(plan, value, self);
    return !in_place;
}

static window all_rows(window w, const port *p) {
    w.row_count = p->rows;
    return w;
}

static void run_tile(const tile_plan *plan, int64_t first_item, worker *self) {
    const region *r = plan->job->region;
    tile_state *state = (tile_state *)self->scratch;
    window w = {first_item, smaller(plan->tile_size, plan->job->item_count - first_item), 0, 0, 0};
    w.pitch = (w.item_count + plan->group_size - 1) & -plan->group_size;
    bool shared_are_loaded = state->pitch == w.pitch;
    state->pitch = w.pitch;

    const port *inputs = plan->ports, *outputs = plan->ports + r->input_count;
    for (int i = 0; i < r->input_count; i++)
        if (place(plan, r->inputs[i], &inputs[i], w, self) &&
            !(shared_are_loaded && port_is_shared(&inputs[i])))
            port_load(&inputs[i], all_rows(w, &inputs[i]), state->rows[r->inputs[i]->number]);
    for (int i = 0; i < r->output_count; i++) place(plan, r->outputs[i], &outputs[i], w, self);

    for (int i = 0; i < plan->step_count; i++) {
        if (plan->steps[i].lanes)
            run_lanes(plan, &plan->steps[i], state, self);
        else
            run_loop(plan, &plan->steps[i], state);
    }

    for (int i = 0; i < r->output_count; i++) {
        char *rows = state->rows[r->outputs[i]->number];
        if (rows == own_rows(plan, r->outputs[i], self))
            port_store(&outputs[i], all_rows(w, &outputs[i]), rows);
    }
}

static void run_range(const void *context, int64_t begin, int64_t end, worker *self) {
    const tile_plan *plan = context;
    if (self->is_fresh) {
        tile_state *state = (tile_state *)self->scratch;
        state->pitch = 0;
        for (const slot *each = plan->job->region->slots; each; each = each->next)
            state->rows[each->number] = own_rows(plan, each, self);
    }
    for (int64_t tile = begin; tile < end; tile++) run_tile(plan, tile * plan->tile_size, self);
}

void run_tiles(lw_scope *s, const cpu_job *job) {
    tile_plan plan;
    if (!tile_plan_make(s, job, &plan)) return;
    parallel_run(
        s, &(parallel_loop){.count = divide_up(job->item_count, plan.tile_size),
                            .unit_nanoseconds = plan.item_nanoseconds * (double)plan.tile_size,
                            .scratch_size = plan.scratch_size,
                            .run = run_range,
                            .context = &plan});
}
