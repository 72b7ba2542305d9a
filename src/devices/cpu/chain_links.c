#include "devices/cpu/chain_links.h"

typedef struct {
    const chain_setting *setting;
    const planned_step *end;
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

bool can_be_a_link(const region_step *step, lw_dtype dtype) {
    if (step->kind != STEP_MAP || link_for(step->op, false) == LINK_END) return false;
    for (int i = 0; i < step->input_count; i++)
        if (step->slots[i]->first_row > 0) return false;
    return step_result(step)->dtype == dtype;
}

static bool is_number(const chain_writer *w, int row) {
    return w->setting->roles[row].kind == NUMBER;
}

static void emit(chain_writer *w, link_kind kind, int row, int number) {
    const slot_role *roles = w->setting->roles;
    bool stays = roles[row].kind == INTERMEDIATE && w->setting->is_streamed;
    *w->next++ = (chain_link){kind, row, {roles[number].number_row}, stays ? 0 : -1};
}

static void emit_with(chain_writer *w, link_kind kind, int operand) {
    emit(w, is_number(w, operand) ? kind + WITH_NUMBER : kind, operand, operand);
}

/* The first step after this one that needs a link, or NULL. */
static const planned_step *map_after(const chain_writer *w, const planned_step *at) {
    while (++at < w->end)
        if (at->step->kind == STEP_MAP) return at;
    return NULL;
}

/* Whether nothing but `reader`, which may be NULL, needs the result of `writer` any more. */
static bool ends_in(const chain_writer *w, const planned_step *writer, const planned_step *reader) {
    const slot *result = step_result(writer->step);
    return reader && w->setting->roles[result->number].kind == INTERMEDIATE &&
           result->last_read == map_reading_time(reader->step);
}

/* Which operand of a step is multiplied by a number, and is not one itself; or -1. */
static int scaled_operand(const chain_writer *w, const region_step *step) {
    if (step->op != OP_MULTIPLY) return -1;
    bool first = is_number(w, step->slots[0]->number), last = is_number(w, step->slots[1]->number);
    return first == last ? -1 : first;
}

/* Whether `product` and the step after it add a multiple of something else to the accumulator. */
static bool adds_multiple(const chain_writer *w, const planned_step *product) {
    int scaled = product ? scaled_operand(w, product->step) : -1;
    if (scaled < 0 || product->step->slots[scaled]->number == w->accumulated ||
        !ends_in(w, product, map_after(w, product)))
        return false;
    const region_step *sum = map_after(w, product)->step;
    return sum->op == OP_ADD &&
           (sum->slots[0]->number == w->accumulated || sum->slots[1]->number == w->accumulated);
}

static void emit_scaled(chain_writer *w, link_kind kind, const region_step *product) {
    int scaled = scaled_operand(w, product);
    emit(w, kind, product->slots[scaled]->number, product->slots[1 - scaled]->number);
}

static void emit_operation(chain_writer *w, const region_step *step) {
    int first = step->slots[0]->number, last = step->slots[step->input_count - 1]->number;
    bool is_second = first != w->accumulated && (last == w->accumulated || is_number(w, first));
    int own = is_second ? last : first, other = is_second ? first : last;
    if (own != w->accumulated && scaled_operand(w, step) >= 0) {
        emit_scaled(w, LINK_LOAD_SCALED, step);
        return;
    }
    if (own != w->accumulated) emit_with(w, LINK_LOAD, own);
    link_kind kind = link_for(step->op, is_second);
    if (own == other && (kind == LINK_MULTIPLY || kind == LINK_SQRT)) {
        emit(w, kind == LINK_SQRT ? kind : LINK_SQUARE, own, own);
        return;
    }
    if (other == w->accumulated) emit(w, LINK_STORE, other, other);
    emit_with(w, kind, other);
}

/* Returns the next step that needs a link, or NULL. */
static const planned_step *emit_step(chain_writer *w, const planned_step *at) {
    if (adds_multiple(w, at)) {
        emit_scaled(w, LINK_ADD_SCALED, at->step);
        at = map_after(w, at);
    } else {
        emit_operation(w, at->step);
    }
    int result = w->accumulated = step_result(at->step)->number;
    const planned_step *next = map_after(w, at);
    if (!ends_in(w, at, adds_multiple(w, next) ? map_after(w, next) : next))
        emit(w, w->setting->roles[result].kind == UNCACHED_OUTPUT ? LINK_BYPASS : LINK_STORE,
             result, result);
    return next;
}

const chain_link *links_for(lw_scope *s, arena *memory, const chain_setting *setting,
                            const planned_step *steps, int count) {
    enum { MOST_LINKS_FOR_A_STEP = 3 };
    int request_count = setting->request_count, requested = 0;
    chain_link *links = arena_allocate(
        s, memory, MOST_LINKS_FOR_A_STEP * (int64_t)count + request_count + 1, sizeof *links);
    if (!links) return NULL;
    chain_writer w = {setting, steps + count, links, .accumulated = -1};
    const planned_step *at = steps->step->kind == STEP_MAP ? steps : map_after(&w, steps);
    while (at) {
        /* The requests to memory are spread among the steps, so that they seldom queue. */
        int64_t done = (adds_multiple(&w, at) ? map_after(&w, at) : at) - steps + 1;
        for (; (int64_t)requested * count < done * request_count; requested++) {
            chain_request wanted = setting->requests[requested];
            *w.next++ = (chain_link){LINK_PREFETCH, wanted.row, {wanted.bytes_ahead}, -1};
        }
        at = emit_step(&w, at);
    }
    *w.next = (chain_link){LINK_END};
    return links;
}
