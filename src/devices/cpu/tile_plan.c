#include "devices/cpu/tile_plan.h"

#include "base/block.h"
#include "base/checked.h"
#include "devices/cpu/chain_plan.h"
#include "devices/cpu/traversal.h"
#include "devices/cpu/vector_math.h"

enum {
    TILE_BYTES = 16 << 10, /* half of a small first-level cache */
    LARGEST_TILE = 16384,
    LONGEST_TILE_NANOSECONDS = 8000, /* so that slow functions are shared among threads */
    LONG_ROW = 128,
    LONG_CORE = 192,      /* enough for a loop of its own */
    PACKED_GROUP = 16,    /* items that fill whole vectors */
    BAND_BYTES = 2048,    /* that are read from each column */
    LARGEST_SHARE = 1024, /* more lines than this at once would only wait for one another */
    /* But packing reads in an order that the processor cannot foresee, and would wait longer. */
    LARGEST_PACKED_SHARE = 32 << 10
};

/* Returns the bytes of scratch that the kernel needs. */
static int64_t plan_lanes(lw_scope *s, tile_plan *plan, planned_step *planned, bool in_groups) {
    const region_step *lanes = planned->step;
    lane_choice chosen = planned->lanes = choose_lanes(s, &plan->job, lanes, in_groups);
    int64_t longest = 0, scratch = 0;
    for (int i = 0; i < lanes->input_count + lanes->output_count; i++)
        longest = larger(longest, lanes->slots[i]->rows);
    if (longest <= INT32_MAX) scratch = (int64_t)chosen.kernel->scratch_size(lanes->problem);
    if (larger(longest, scratch) > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "a matrix of %d by %d is too large for the lane kernels",
                   lanes->problem->m, lanes->problem->n);
    plan->group_size = larger(plan->group_size, chosen.width);
    plan->item_nanoseconds += chosen.item_nanoseconds;
    plan->has_lanes = true;
    plan->calls_lapack |= chosen.calls_lapack;
    plan->has_slow_kernel |= chosen.is_slow;
    return scope_ok(s) ? scratch * chosen.width * dtype_size(lanes->slots[0]->dtype) : 0;
}

static void plan_loop(tile_plan *plan, planned_step *planned) {
    const region_step *map = planned->step;
    const instruction_set *isa = plan->job.isa;
    /* The last operand has the dtype that the operation works in: where's first is its condition.
     */
    const slot *operand = map->slots[map->input_count - 1], *result = step_result(map);
    if (map->kind == STEP_CONVERT) {
        planned->loop = isa->loops[result->dtype]->convert_from[operand->dtype];
        return;
    }
    planned->loop = isa->loops[operand->dtype]->map[map->op];
    if (map->kind == STEP_FOLD) planned->term_count = operand->rows / result->rows;
    if (!is_elementary(map->op)) return;
    planned->vectors = vector_math_find(isa, operand->dtype, map->op,
                                        saturating_multiply(plan->job.item_count, result->rows));
    plan->item_nanoseconds += (planned->vectors ? 0.5 : 10) * (double)result->rows;
}

/* What is shared has its own memory and needs nothing that varies, so it can be done first. */
static void order_steps(lw_scope *s, tile_plan *plan) {
    const region_step *first = plan->job.region->steps;
    int count = 0, shared_count = 0;
    for (const region_step *each = first; each; each = each->next, count++)
        shared_count += each->is_shared;
    planned_step *shared = arena_allocate(s, plan->job.memory, count, sizeof *shared);
    if (!shared) return;
    plan->steps = shared;
    plan->varying = plan->end = shared + shared_count;
    for (const region_step *each = first; each; each = each->next)
        *(each->is_shared ? shared++ : plan->end++) = (planned_step){.step = each, .span = 1};
}

/* Returns the bytes of scratch that the kernels need. */
static int64_t plan_steps(lw_scope *s, tile_plan *plan) {
    order_steps(s, plan);
    int64_t kernel_scratch = 0;
    bool in_groups = suits_groups(s, &plan->job);
    for (planned_step *each = plan->steps; each != plan->end && scope_ok(s); each++) {
        if (each->step->kind == STEP_LANES)
            kernel_scratch = larger(kernel_scratch, plan_lanes(s, plan, each, in_groups));
        else if (each->step->kind != STEP_COPY)
            plan_loop(plan, each);
        plan->item_nanoseconds += 0.01 * (double)slot_bytes(step_result(each->step));
    }
    return kernel_scratch;
}

/* Returns the most items that the ports can move at once. */
static int64_t open_ports(lw_scope *s, tile_plan *plan) {
    const cpu_job *job = &plan->job;
    const region *r = job->region;
    int count = r->input_count + r->output_count;
    plan->ports = arena_allocate(s, job->memory, count, sizeof(port));
    int64_t limit = LARGEST_TILE;
    for (int i = 0; i < count && scope_ok(s); i++) {
        int output = i - r->input_count;
        const lw_array *x = output < 0 ? job->inputs[i] : job->outputs[output];
        plan->ports[i] = job_port(s, job, x, port_slot(r, i)->rank);
        if (!plan->ports[i].moves_by_row) limit = TRANSPOSED_PITCH_LIMIT;
        if (output < 0 && r->inputs[i]->is_shared && !port_is_shared(&plan->ports[i]))
            plan->keeps_shared = false;
    }
    return limit;
}

static int64_t aligned(int64_t bytes) {
    return saturating_add(bytes, BLOCK_ALIGNMENT - 1) & -(int64_t)BLOCK_ALIGNMENT;
}

/* Every port's innermost run is a product of the last few axes, so the shortest divides the rest.
 * Tiles that end with it need no copy of a broadcast operand, but make a call for each step. */
static void find_rows(tile_plan *plan) {
    const region *r = plan->job.region;
    int64_t shortest = plan->row_length;
    for (int i = 0; i < r->input_count + r->output_count; i++)
        shortest = smaller(shortest, plan->ports[i].items.axes[0].size);
    if (shortest >= LONG_ROW * divide_up(plan->end - plan->steps, 2)) plan->row_length = shortest;
}

static void find_crossings(lw_scope *s, tile_plan *plan) {
    const cpu_job *job = &plan->job;
    int count = job->region->input_count, last = job->batch_rank - 1;
    for (int i = 0; i < count; i++) {
        const lw_array *x = job->inputs[i];
        if (!lies_across(job, x)) continue;
        if (!plan->crossings) {
            plan->crossings = arena_allocate(s, job->memory, count, sizeof(crossing));
            for (int j = 0; plan->crossings && j < count; j++) plan->crossings[j] = (crossing){0};
        }
        layout_axis *axes = arena_allocate(s, job->memory, 2, sizeof *axes);
        if (!axes) return;
        int size = dtype_size(x->dtype);
        axes[0] = (layout_axis){job->batch_shape[last], x->strides[x->rank - 1]};
        axes[1] = (layout_axis){job->batch_shape[last - 1], size};
        plan->crossings[i].source = port_new(s, job->memory, job->isa->pack, x->data, size,
                                             (layout){1, &axes[0]}, (layout){1, &axes[1]});
        plan->row_length = axes[0].size;
        plan->band_rows = smaller(axes[1].size, BAND_BYTES / size);
    }
}

/* The bytes of an item that never enter the tile, and so leave room for more items. */
static int64_t bytes_in_place(const tile_plan *plan) {
    const region *r = plan->job.region;
    int64_t bytes = 0;
    for (int i = 0; plan->is_elementwise && i < r->input_count + r->output_count; i++) {
        layout_axis run = plan->ports[i].items.axes[0];
        if (run.stride == plan->ports[i].size && run.size >= plan->row_length) bytes += run.stride;
    }
    return bytes;
}

/* Long cores need no transposing to fill vectors, provided that they are adjacent in memory. */
static bool suits_row_wise(const tile_plan *plan) {
    const region *r = plan->job.region;
    int64_t longest = 0;
    for (const slot *each = r->slots; each; each = each->next)
        longest = larger(longest, each->rows);
    for (int i = 0; i < r->input_count + r->output_count; i++) {
        const port *p = &plan->ports[i];
        if (p->rows >= LONG_CORE && p->moves_by_row && !port_is_shared(p)) return false;
    }
    return longest >= LONG_CORE || plan->job.item_count == 1;
}

static void size_tile(tile_plan *plan, int64_t port_limit) {
    int64_t item_bytes = saturating_add(plan->job.region->item_bytes, 1);
    plan->item_nanoseconds += 0.02 * (double)item_bytes;
    item_bytes = larger(item_bytes - bytes_in_place(plan), 1);
    if (!plan->is_elementwise && plan->group_size == 1) {
        plan->is_row_wise = plan->has_lanes || suits_row_wise(plan);
        plan->tile_size = 1;
        if (plan->is_row_wise) return;
        if (plan->job.item_count >= PACKED_GROUP) plan->group_size = PACKED_GROUP;
    }

    /* A power of two keeps tiles aligned, and is a multiple of every smaller group. */
    int64_t size = plan->group_size, wanted = smaller(plan->row_length, port_limit);
    if (plan->is_elementwise && plan->item_nanoseconds * (double)wanted > LONGEST_TILE_NANOSECONDS)
        wanted = (int64_t)(LONGEST_TILE_NANOSECONDS / plan->item_nanoseconds);
    while (size < wanted && saturating_multiply(size, item_bytes) <= TILE_BYTES * 2 / 3) size *= 2;
    plan->tile_size = plan->crossings ? BAND_WIDTH : size;
}

static void plan_lookaheads(lw_scope *s, tile_plan *plan) {
    const region *r = plan->job.region;
    if (plan->crossings || plan->calls_lapack) return;
    bool is_packed = !plan->is_row_wise && !plan->is_elementwise;
    int count = r->input_count + r->output_count;
    int64_t step_count = plan->end - plan->varying;
    if (step_count < (is_packed ? 1 : 3)) return;
    for (int i = 0; i < count; i++) {
        const port *p = &plan->ports[i];
        int64_t item_bytes = p->rows * p->size, bytes = item_bytes * plan->tile_size;
        int64_t share = round_up(divide_up(bytes, step_count), CACHE_LINE);
        if (p->items.axes[0].stride != item_bytes || bytes < CACHE_LINE ||
            (is_packed && p->items.rank > 1) || traffic_with(plan, item_bytes) < BEYOND_CACHE)
            continue;
        if (!plan->lookaheads)
            plan->lookaheads = arena_allocate(s, plan->job.memory, count, sizeof(lookahead));
        if (!plan->lookaheads) return;
        plan->lookaheads[plan->lookahead_count++] =
            (lookahead){i, port_slot(r, i)->number, bytes,
                        smaller(share, is_packed ? LARGEST_PACKED_SHARE : LARGEST_SHARE)};
    }
}

static void lay_out_scratch(tile_plan *plan, int64_t kernel_scratch) {
    const region *r = plan->job.region;
    int64_t size = plan->tile_size;
    plan->slots_offset =
        aligned((int64_t)(sizeof(tile_state) + (size_t)r->slot_count * sizeof(char *)));
    int64_t offset =
        aligned(saturating_add(plan->slots_offset, saturating_multiply(r->item_bytes, size)));
    for (int i = 0; plan->crossings && i < r->input_count; i++) {
        plan->crossings[i].offset = offset;
        offset += aligned(plan->band_rows * size * plan->crossings[i].source.size);
    }
    plan->kernel_offset = offset;
    plan->scratch_size = saturating_add(offset, kernel_scratch);
}

static bool is_elementwise(const cpu_job *job) {
    for (const slot *each = job->region->slots; each; each = each->next)
        if (each->rank > 0) return false;
    return true;
}

bool tile_plan_make(lw_scope *s, const cpu_job *job, tile_plan *plan) {
    *plan = (tile_plan){.job = *job,
                        .is_elementwise = is_elementwise(job),
                        .keeps_shared = true,
                        .group_size = 1,
                        .row_length = job->item_count,
                        .band_rows = 1};
    bool has_rows = plan->is_elementwise && job->batch_rank > 1 && job->item_count >= LONG_ROW;
    if (has_rows) plan->job = in_memory_order(s, job);
    int64_t kernel_scratch = plan_steps(s, plan), port_limit = open_ports(s, plan);
    if (!scope_ok(s)) return false;
    if (has_rows) {
        find_rows(plan);
        find_crossings(s, plan);
    }
    size_tile(plan, port_limit);
    if (!plan_whole_chain(s, plan)) {
        plan_lookaheads(s, plan);
        plan_partial_chains(s, plan);
    }
    lay_out_scratch(plan, kernel_scratch);
    return scope_ok(s);
}
