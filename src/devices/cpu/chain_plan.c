#include "devices/cpu/chain_plan.h"

enum {
    FEWEST_STEPS = 2,
    TILE_ROW_BYTES = 2048,
    MOST_SLOTS = 128,
    MOST_SLOT_BYTES = 256, /* for one item, so that a tile stays in cache */
    BEYOND_CACHE = 1 << 20
};

/* What a slot is to the chain. */
typedef enum { INTERMEDIATE, SHARED, INPUT, OUTPUT } slot_role;

typedef struct {
    const tile_plan *plan;
    char roles[MOST_SLOTS]; /* by number */
    chain_link *next;
    int accumulated; /* the number of the slot that is in the accumulator */
} chain_writer;

/* The link for an operation whose first operand is the accumulator, or whose second is. */
static link_kind link_for(scalar_op op, bool is_second) {
    switch (op) {
    case OP_ADD: return LINK_ADD;
    case OP_MULTIPLY: return LINK_MULTIPLY;
    case OP_SUBTRACT: return is_second ? LINK_SUBTRACT_FROM : LINK_SUBTRACT;
    case OP_DIVIDE: return is_second ? LINK_DIVIDE_INTO : LINK_DIVIDE;
    case OP_SQRT: return LINK_SQRT;
    default: return LINK_END;
    }
}

static const slot *result_of(const region_step *step) { return step->slots[step->input_count]; }

/* How many steps differ from item to item; 0 if one of those cannot be a link. */
static int count_steps(const region *r, lw_dtype dtype) {
    int count = 0;
    for (const region_step *step = r->steps; step; step = step->next) {
        if (step->is_shared) continue;
        if (step->kind != STEP_MAP || link_for(step->op, false) == LINK_END ||
            result_of(step)->dtype != dtype)
            return 0;
        count++;
    }
    return count;
}

/* With every array in place, one block of each intermediate result is all that a tile needs. */
static void emit(chain_writer *w, link_kind kind, int row, int factor_row) {
    bool stays = w->roles[row] == SHARED || (w->roles[row] == INTERMEDIATE && w->plan->is_streamed);
    *w->next++ = (chain_link){kind, row, factor_row, stays ? 0 : -1};
}

/* Whether its result is read for the last time by the step that many places on. */
static bool ends_after(const chain_writer *w, const region_step *step, int places) {
    const slot *result = result_of(step);
    return w->roles[result->number] == INTERMEDIATE &&
           result->last_read == result->first_written - 1 + 2 * (int64_t)places;
}

/* Which operand of a step is multiplied by a shared one, or -1. */
static int scaled_operand(const chain_writer *w, const region_step *step) {
    if (!step || step->is_shared || step->op != OP_MULTIPLY) return -1;
    if (w->roles[step->slots[0]->number] == SHARED) return 1;
    return w->roles[step->slots[1]->number] == SHARED ? 0 : -1;
}

/* Whether `product` and the step after it add a multiple of something else to the accumulator. */
static bool adds_multiple(const chain_writer *w, const region_step *product) {
    int scaled = scaled_operand(w, product);
    if (scaled < 0 || product->slots[scaled]->number == w->accumulated ||
        !ends_after(w, product, 1))
        return false;
    const region_step *sum = product->next;
    return sum->op == OP_ADD &&
           (sum->slots[0]->number == w->accumulated || sum->slots[1]->number == w->accumulated);
}

static void emit_operation(chain_writer *w, const region_step *step) {
    int first = step->slots[0]->number, last = step->slots[step->input_count - 1]->number;
    bool is_second =
        first != w->accumulated && (last == w->accumulated || w->roles[first] == SHARED);
    int own = is_second ? last : first, other = is_second ? first : last;
    link_kind kind = link_for(step->op, is_second);
    if (w->roles[other] == SHARED && kind == LINK_MULTIPLY) {
        emit(w, own == w->accumulated ? LINK_SCALE : LINK_LOAD_SCALED, own, other);
        return;
    }
    if (own != w->accumulated)
        emit(w, LINK_LOAD, own, 0);
    else if (own == other && kind != LINK_MULTIPLY && kind != LINK_SQRT)
        emit(w, LINK_STORE, own, 0);
    if (w->roles[other] == SHARED && kind == LINK_ADD) kind = LINK_SHIFT;
    emit(w, own == other && kind == LINK_MULTIPLY ? LINK_SQUARE : kind, other, other);
}

/* Returns the last step that it has dealt with. */
static const region_step *emit_step(chain_writer *w, const region_step *step) {
    if (adds_multiple(w, step)) {
        int scaled = scaled_operand(w, step);
        emit(w, LINK_ADD_SCALED, step->slots[scaled]->number, step->slots[1 - scaled]->number);
        step = step->next;
    } else {
        emit_operation(w, step);
    }
    w->accumulated = result_of(step)->number;
    if (!ends_after(w, step, adds_multiple(w, step->next) ? 2 : 1))
        emit(w, LINK_STORE, w->accumulated, 0);
    return step;
}

/* Finds each slot's role, and the slots that run through different memory. Returns their count. */
static int survey(chain_writer *w, tile_plan *plan, int *streams) {
    const region *r = plan->job.region;
    for (const slot *each = r->slots; each; each = each->next)
        w->roles[each->number] = each->is_shared ? SHARED : INTERMEDIATE;
    plan->is_streamed = plan->row_length == plan->job.item_count;
    int count = 0;
    for (int i = 0; i < r->input_count + r->output_count; i++) {
        const slot *own = i < r->input_count ? r->inputs[i] : r->outputs[i - r->input_count];
        if (w->roles[own->number] == SHARED) continue;
        w->roles[own->number] = i < r->input_count ? INPUT : OUTPUT;
        const port *p = &plan->ports[i];
        bool is_new = p->items.axes[0].stride == p->size;
        plan->is_streamed &= is_new && p->items.rank == 1;
        for (int j = 0; is_new && j < i; j++) is_new = plan->ports[j].data != p->data;
        if (is_new) streams[count++] = own->number;
    }
    return count;
}

void plan_chain(lw_scope *s, tile_plan *plan) {
    const region *r = plan->job.region;
    lw_dtype dtype = r->outputs[0]->dtype;
    const chain_kernel *kernel = plan->job.isa->chains[dtype];
    int size = dtype_size(dtype);
    if (!kernel || !plan->is_elementwise || !plan->keeps_shared || plan->crossings ||
        plan->row_length * size < TILE_ROW_BYTES || r->item_bytes > MOST_SLOT_BYTES ||
        r->slot_count > MOST_SLOTS)
        return;
    int step_count = count_steps(r, dtype);
    if (step_count < FEWEST_STEPS) return;
    chain_writer w = {plan, .accumulated = -1};
    int streams[MOST_SLOTS], stream_count = survey(&w, plan, streams), requested = 0, done = 0;
    if (larger(plan->job.item_count * size, plan->job.company_bytes) < BEYOND_CACHE)
        stream_count = 0;
    w.next = plan->chain = arena_allocate(
        s, plan->job.memory, 3 * (int64_t)step_count + stream_count + 1, sizeof *w.next);
    if (!w.next) return;

    /* The requests to memory are spread among the steps, so that they seldom queue. */
    for (const region_step *step = r->steps; step; step = step->next) {
        if (step->is_shared) continue;
        for (done += 1 + adds_multiple(&w, step); requested * step_count < done * stream_count;)
            emit(&w, LINK_PREFETCH, streams[requested++], 0);
        step = emit_step(&w, step);
    }
    *w.next = (chain_link){LINK_END};
    plan->tile_size = plan->is_streamed ? kernel->block_bytes / size
                                        : larger(plan->tile_size, TILE_ROW_BYTES / size);
}
