#include "devices/gpu/items/plan.h"

#include "devices/gpu/items/lane_text.h"

enum {
    LARGEST_SIDE_IN_REGISTERS = 4,
    LONGEST_PRIVATE_SLOT = 12 * 12,
    PRIVATE_BYTES = 4608,      /* in use at once */
    DECLARED_BYTES = 16 << 10, /* in all, should a compiler overlay none of it */
    LOCAL_BYTES = 32 << 10,
    ROWS_PER_THREAD = 4,
    SMALL_GROUP = 64,
    LARGE_GROUP = 256
};

item_plan plan_items(const gpu_job *job) {
    const region *r = job->region;
    item_plan plan = {.job = job, .group_size = SMALL_GROUP};
    int64_t longest = 0, side = 0, declared = 0, float_bytes = 0, double_bytes = 0;
    for (const slot *each = r->slots; each; each = each->next) {
        longest = larger(longest, each->rows);
        if (each->rows > 1) declared = saturating_add(declared, slot_bytes(each));
    }
    for (const region_step *step = r->steps; step; step = step->next) {
        if (step->kind != STEP_LANES) continue;
        const lane_problem *p = step->problem;
        int size = dtype_size(step->slots[0]->dtype);
        int64_t *most = size == sizeof(float) ? &float_bytes : &double_bytes;
        *most = larger(*most, lane_scratch_size(step) * size);
        declared = saturating_add(declared, lane_scratch_size(step) * size);
        plan.has_lanes = true;
        side = larger(side, larger(larger(p->m, p->n), p->depth));
    }
    plan.double_scratch_offset = round_up(r->item_bytes, sizeof(double));
    plan.float_scratch_offset = saturating_add(plan.double_scratch_offset, double_bytes);
    int64_t total =
        round_up(saturating_add(plan.float_scratch_offset, float_bytes), sizeof(double));

    if (longest <= 1 && !plan.has_lanes) {
        plan.group_size = LARGE_GROUP;
    } else if (longest <= LONGEST_PRIVATE_SLOT && total <= PRIVATE_BYTES &&
               declared <= DECLARED_BYTES) {
        plan.placement = IN_THREAD;
        plan.fits_registers = side <= LARGEST_SIDE_IN_REGISTERS;
    } else if (plan.has_lanes) {
        plan.placement = INTERLEAVED;
        plan.scratch_bytes = total;
    } else {
        plan.placement = IN_GROUP;
        if (longest > (int64_t)ROWS_PER_THREAD * SMALL_GROUP) plan.group_size = LARGE_GROUP;
        if (total > smaller(LOCAL_BYTES, job->device->local_bytes / 2)) plan.scratch_bytes = total;
    }
    return plan;
}
