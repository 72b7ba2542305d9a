#include "devices/cpu/chain_plan.h"

#include "devices/cpu/chain_links.h"

enum {
    FEWEST_STEPS = 2,
    TILE_ROW_BYTES = 2048,
    FEWEST_BYTES = 512,       /* of each slot in a tile */
    MOST_SLOT_BYTES = 256,    /* for one item, so that a tile stays in cache */
    FLUSHES_CACHE = 24 << 20, /* so much output would be gone from it before its first use */
    BYTES_AHEAD = 1536,
    FARTHEST_AHEAD = 16 << 10
};

static bool may_have_chains(const tile_plan *plan) {
    return plan->end - plan->varying >= FEWEST_STEPS &&
           plan->job.region->slot_count <= MOST_CHAINED_SLOTS;
}

static bool repeats_earlier_port(const tile_plan *plan, int i) {
    for (int j = 0; j < i; j++)
        if (plan->ports[j].data == plan->ports[i].data) return true;
    return false;
}

/* Bypassing pays for an output that is written in whole lines, which the region does not read. */
static bool should_bypass_cache(const tile_plan *plan, int i) {
    const port *p = &plan->ports[i];
    const slot *output = port_slot(plan->job.region, i);
    int64_t item_bytes = p->rows * p->size;
    int64_t row_bytes = item_bytes * (plan->is_row_wise ? 1 : plan->row_length);
    bool is_one_run = !plan->is_row_wise && plan->row_length == plan->job.item_count;
    return traffic_with(plan, item_bytes) >= FLUSHES_CACHE &&
           output->last_read < output->first_written && !repeats_earlier_port(plan, i) &&
           p->items.axes[0].stride == item_bytes && (is_one_run || row_bytes % CACHE_LINE == 0);
}

/* Whether a step repeats one number all through an intermediate slot. */
static bool is_fill(const tile_plan *plan, const chain_setting *setting, const region_step *step) {
    return plan->is_row_wise && step->kind == STEP_COPY && step->slots[0]->rows == 1 &&
           step->run_count == 1 && step->runs->count == step->slots[1]->rows &&
           setting->roles[step->slots[1]->number].kind == INTERMEDIATE;
}

static void find_roles(const tile_plan *plan, chain_setting *setting) {
    const region *r = plan->job.region;
    for (int i = 0; i < r->slot_count; i++) setting->roles[i] = (slot_role){INTERMEDIATE, i};
    for (int i = 0; i < r->input_count + r->output_count; i++) {
        bool is_uncached = i >= r->input_count && should_bypass_cache(plan, i);
        setting->roles[port_slot(r, i)->number].kind = is_uncached ? UNCACHED_OUTPUT : PORT;
    }
    if (plan->is_elementwise && plan->keeps_shared)
        for (const slot *each = r->slots; each; each = each->next)
            if (each->is_shared) setting->roles[each->number].kind = NUMBER;
    for (const planned_step *each = plan->steps; each < plan->varying; each++)
        if (is_fill(plan, setting, each->step))
            setting->roles[step_result(each->step)->number].kind = NUMBER;
    setting->is_streamed = false;
    setting->request_count = 0;
}

static void make_chain(lw_scope *s, tile_plan *plan, const chain_setting *setting,
                       planned_step *first) {
    first->chain = links_for(s, plan->job.memory, setting, first, first->span);
    for (const chain_link *link = first->chain; link && link->kind != LINK_END; link++)
        if (link->kind == LINK_BYPASS)
            plan->drain = plan->job.isa->chains[step_result(first->step)->dtype]->drain;
}

/* A whole region */

/* Asks ahead in each array that runs through memory of its own. */
static void find_streams(const tile_plan *plan, chain_setting *setting) {
    const region *r = plan->job.region;
    setting->is_streamed = plan->row_length == plan->job.item_count;
    for (int i = 0; i < r->input_count + r->output_count; i++) {
        const slot *own = port_slot(r, i);
        if (own->is_shared) continue;
        const port *p = &plan->ports[i];
        bool is_adjacent = p->items.axes[0].stride == p->size;
        setting->is_streamed &= is_adjacent && p->items.rank == 1;
        if (is_adjacent && setting->roles[own->number].kind == PORT &&
            !repeats_earlier_port(plan, i) && traffic_with(plan, p->size) >= BEYOND_CACHE)
            setting->requests[setting->request_count++] = (chain_request){own->number, BYTES_AHEAD};
    }
}

bool plan_whole_chain(lw_scope *s, tile_plan *plan) {
    const region *r = plan->job.region;
    lw_dtype dtype = r->outputs[0]->dtype;
    const chain_kernel *kernel = plan->job.isa->chains[dtype];
    int size = dtype_size(dtype), count = (int)(plan->end - plan->varying);
    if (!kernel || !plan->is_elementwise || !plan->keeps_shared || plan->crossings ||
        plan->row_length * size < TILE_ROW_BYTES || r->item_bytes > MOST_SLOT_BYTES ||
        !may_have_chains(plan))
        return false;
    for (int i = 0; i < count; i++)
        if (!can_be_a_link(plan->varying[i].step, dtype)) return false;

    chain_setting setting;
    find_roles(plan, &setting);
    find_streams(plan, &setting);
    plan->varying->span = count;
    make_chain(s, plan, &setting, plan->varying);
    plan->is_streamed = setting.is_streamed;
    plan->tile_size = plan->is_streamed ? kernel->block_bytes / size
                                        : larger(plan->tile_size, TILE_ROW_BYTES / size);
    return true;
}

/* Parts of a region */

static int64_t bytes_in_tile(const tile_plan *plan, const region_step *step) {
    return slot_bytes(step_result(step)) * plan->tile_size;
}

/* The most steps from `first` on that can be one chain. It reads a number in place of a slot filled
 * with it, and so it has to take in every reader of such a slot. */
static int longest_span(const tile_plan *plan, const chain_setting *setting,
                        const planned_step *first) {
    const slot *model = step_result(first->step);
    if (!plan->job.isa->chains[model->dtype] || bytes_in_tile(plan, first->step) < FEWEST_BYTES)
        return 0;
    int count = 0;
    int64_t last_read_of_fill = 0;
    for (const planned_step *each = first; each < plan->end; each++) {
        const slot *result = step_result(each->step);
        if (result->rows != model->rows || result->dtype != model->dtype) break;
        if (is_fill(plan, setting, each->step))
            last_read_of_fill = larger(last_read_of_fill, result->last_read);
        else if (!can_be_a_link(each->step, model->dtype))
            break;
        else if (map_reading_time(each->step) >= last_read_of_fill)
            count = (int)(each - first) + 1;
    }
    return count;
}

static void drop_lookahead(tile_plan *plan, int index) {
    plan->lookaheads[index] = plan->lookaheads[--plan->lookahead_count];
}

/* Notes what it means for the other steps that this one is in a chain. */
static void enchain(tile_plan *plan, chain_setting *setting, const region_step *step) {
    int result = step_result(step)->number;
    if (step->kind == STEP_COPY)
        setting->roles[result] = (slot_role){NUMBER, step->slots[0]->number};
    if (setting->roles[result].kind != UNCACHED_OUTPUT) return;
    for (int i = plan->lookahead_count - 1; i >= 0; i--)
        if (plan->lookaheads[i].slot_number == result) drop_lookahead(plan, i);
}

/* A chain spreads requests to memory more evenly than steps do. One that runs over `bytes` of each
 * slot takes up to `most` of the lookaheads whose tiles are that long. */
static void take_lookaheads(tile_plan *plan, chain_setting *setting, int64_t bytes, int64_t most) {
    setting->request_count = 0;
    for (int i = plan->lookahead_count - 1; i >= 0 && setting->request_count < most; i--) {
        if (plan->lookaheads[i].distance != bytes || bytes > FARTHEST_AHEAD) continue;
        setting->requests[setting->request_count++] =
            (chain_request){plan->lookaheads[i].slot_number, (int)bytes};
        drop_lookahead(plan, i);
    }
}

void plan_partial_chains(lw_scope *s, tile_plan *plan) {
    if (!(plan->is_row_wise || plan->is_elementwise) || !may_have_chains(plan)) return;
    chain_setting setting;
    find_roles(plan, &setting);
    int chain_count = 0;
    for (planned_step *each = plan->varying; each < plan->end; each += each->span) {
        int count = longest_span(plan, &setting, each);
        if (count < FEWEST_STEPS) continue;
        each->span = count;
        chain_count++;
        for (int i = 0; i < count; i++) enchain(plan, &setting, each[i].step);
    }
    for (planned_step *each = plan->varying; chain_count > 0; each += each->span) {
        if (each->span == 1) continue;
        take_lookaheads(plan, &setting, bytes_in_tile(plan, each->step),
                        divide_up(plan->lookahead_count, chain_count--));
        make_chain(s, plan, &setting, each);
    }
}
