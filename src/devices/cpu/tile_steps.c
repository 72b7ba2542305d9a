#include "devices/cpu/tile_steps.h"

#include <string.h>

static int64_t row_bytes(const tile_state *state, const slot *value) {
    return state->pitch * dtype_size(value->dtype);
}

static char *rows_of(const tile_state *state, const slot *value) {
    char *whole = state->rows[value->number];
    return value->first_row ? whole + value->first_row * row_bytes(state, value) : whole;
}

static bool should_stop(void *self) { return worker_should_stop(self); }

static void run_lanes(const tile_plan *plan, const planned_step *planned, const tile_state *state,
                      worker *self) {
    const region_step *lanes = planned->step;
    int64_t size = dtype_size(lanes->slots[0]->dtype);
    lane_group group = {.pitch = state->pitch,
                        .scratch = self->scratch + plan->kernel_offset,
                        .should_stop = plan->has_slow_kernel ? should_stop : NULL,
                        .context = self};
    for (int64_t item = 0; item < state->pitch; item += planned->lanes.width) {
        for (int i = 0; i < lanes->input_count + lanes->output_count; i++)
            group.arguments[i] = rows_of(state, lanes->slots[i]) + item * size;
        planned->lanes.kernel->run(lanes->problem, &group);
    }
}

static void run_loop(const tile_plan *plan, const planned_step *planned, const tile_state *state) {
    const region_step *map = planned->step;
    void *operands[3] = {0};
    for (int i = 0; i < map->input_count; i++) operands[i] = rows_of(state, map->slots[i]);
    const slot *result = step_result(map);
    int64_t count = result->rows * state->pitch;
    const loop_table *loops = plan->job.isa->loops[result->dtype];
    if (planned->vectors)
        loops->map_vectors(map->op, planned->vectors, rows_of(state, result), operands, count);
    else
        planned->loop(rows_of(state, result), operands, count);
}

static void run_copy(const tile_plan *plan, const region_step *copy, const tile_state *state) {
    const char *from = rows_of(state, copy->slots[0]);
    char *to = rows_of(state, copy->slots[1]);
    int64_t size = row_bytes(state, copy->slots[0]);
    for (const row_run *run = copy->runs; run < copy->runs + copy->run_count; run++)
        plan->job.isa->pack->copy_rows(to + run->to * size, run->to_step * size,
                                       from + run->from * size, run->from_step * size, run->count,
                                       size);
}

/* Each fold combines term i with term i + ceil(n / 2), where a term is as large as the result. */
static void run_fold(const tile_plan *plan, const planned_step *planned, const tile_state *state) {
    slot *const *slots = planned->step->slots;
    char *terms = rows_of(state, slots[0]), *result = rows_of(state, slots[1]);
    int64_t width = slots[1]->rows * state->pitch;
    int64_t bytes = slots[1]->rows * row_bytes(state, slots[1]);
    int64_t count = planned->term_count;
    if (count == 1) memcpy(result, terms, (size_t)bytes);
    const loop_table *loops = plan->job.isa->loops[slots[0]->dtype];
    while (count >= 8 && count % 8 == 0 && planned->step->op == OP_ADD && loops->sum_eighths) {
        count /= 8;
        char *folded = count == 1 ? result : rows_of(state, slots[2]);
        loops->sum_eighths(folded, terms, count * width);
        terms = folded;
    }
    while (count > 1) {
        int64_t pairs = count / 2;
        count -= pairs;
        char *folded = count == 1 ? result : rows_of(state, slots[2]);
        planned->loop(folded, (void *[]){terms, terms + count * bytes}, pairs * width);
        if (pairs < count && folded != terms)
            memcpy(folded + pairs * bytes, terms + pairs * bytes, (size_t)bytes);
        terms = folded;
    }
}

/* The addresses may lie past the end of the array, where a prefetch does nothing. */
PREFETCHES void look_ahead(const tile_plan *plan, const tile_state *state, int64_t turn,
                           int turns) {
    for (int i = 0; i < plan->lookahead_count; i++) {
        lookahead next = plan->lookaheads[i];
        int64_t done = turn * next.share;
        const port *p = &plan->ports[next.port];
        const char *here = p->items.rank == 1
                               ? p->data + state->first_item * p->items.axes[0].stride
                               : state->rows[next.slot_number];
        prefetch_run(here + next.distance + done,
                     smaller(turns * next.share, next.distance - done));
    }
}

/* A step of a chain, on the bytes of its slots that follow the last whole block. */
static void run_rest(const tile_plan *plan, const planned_step *planned, const tile_state *state,
                     int64_t done, int64_t count) {
    const region_step *step = planned->step;
    char *result = rows_of(state, step_result(step)) + done;
    if (step->kind == STEP_COPY) {
        int64_t size = dtype_size(step->slots[0]->dtype);
        plan->job.isa->pack->copy_rows(result, size, rows_of(state, step->slots[0]), 0, count,
                                       size);
        return;
    }
    void *operands[2];
    for (int i = 0; i < step->input_count; i++) operands[i] = rows_of(state, step->slots[i]) + done;
    planned->loop(result, operands, count);
}

static void run_chain(const tile_plan *plan, const planned_step *first, const tile_state *state) {
    const slot *model = step_result(first->step);
    const chain_kernel *kernel = plan->job.isa->chains[model->dtype];
    int64_t bytes = model->rows * row_bytes(state, model), done = bytes & -kernel->block_bytes;
    kernel->run(first->chain, state->rows, 0, done);
    for (int i = 0; done < bytes && i < first->span; i++)
        run_rest(plan, first + i, state, done, (bytes - done) / dtype_size(model->dtype));
}

bool run_steps(const tile_plan *plan, bool shared_are_done, worker *self) {
    const tile_state *state = (const tile_state *)self->scratch;
    const planned_step *first = shared_are_done ? plan->varying : plan->steps;
    for (const planned_step *each = first; each < plan->end; each += each->span) {
        look_ahead(plan, state, each - first, each->span);
        if (each->chain) {
            run_chain(plan, each, state);
            continue;
        }
        switch (each->step->kind) {
        case STEP_LANES: run_lanes(plan, each, state, self); break;
        case STEP_COPY: run_copy(plan, each->step, state); break;
        case STEP_FOLD: run_fold(plan, each, state); break;
        default: run_loop(plan, each, state); break;
        }
        if (plan->has_slow_kernel && worker_should_stop(self)) return false;
    }
    return true;
}
