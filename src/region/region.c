#include "region/region.h"

#include "base/checked.h"

static slot placeholder;

void region_init(lw_scope *s, region *r, int input_count, int output_count) {
    arena_init(&r->memory);
    r->input_count = input_count;
    r->output_count = output_count;
    r->slot_count = 0;
    r->slots = NULL;
    r->item_bytes = 0;
    r->steps = r->last_step = NULL;
    r->inputs = arena_allocate(s, &r->memory, input_count, sizeof(slot *));
    r->outputs = arena_allocate(s, &r->memory, output_count, sizeof(slot *));
}

void region_destroy(region *r) { arena_destroy(&r->memory); }

static slot *new_slot(lw_scope *s, region *r, lw_dtype dtype, int rank, const int64_t *shape) {
    slot *added = arena_allocate(s, &r->memory, 1, sizeof *added);
    if (!added) return NULL;
    int64_t rows = 1;
    for (int i = 0; i < rank; i++) rows = saturating_multiply(rows, shape[i]);
    *added = (slot){dtype, rank, shape, rows};
    return added;
}

slot *region_slot(lw_scope *s, region *r, lw_dtype dtype, int rank, const int64_t *shape) {
    slot *added = new_slot(s, r, dtype, rank, shape);
    if (!added) return &placeholder;
    added->number = r->slot_count++;
    added->offset = slot_offset_after(r->item_bytes, added);
    added->next = r->slots;
    r->item_bytes = saturating_add(added->offset, slot_bytes(added));
    return r->slots = added;
}

slot *region_part(lw_scope *s, region *r, const slot *model, int64_t first_row, int rank,
                  const int64_t *shape) {
    slot *part = new_slot(s, r, model->dtype, rank, shape);
    if (!part) return &placeholder;
    part->number = model->number;
    part->first_row = model->first_row + first_row;
    return part;
}

slot *region_slot_like(lw_scope *s, region *r, lw_dtype dtype, const slot *model) {
    return region_slot(s, r, dtype, model->rank, model->shape);
}

void region_add(lw_scope *s, region *r, region_step model, slot *const *inputs,
                slot *const *outputs) {
    model.slots = arena_allocate(s, &r->memory, (int64_t)model.input_count + model.output_count,
                                 sizeof(slot *));
    region_step *added = arena_allocate(s, &r->memory, 1, sizeof *added);
    if (!added) return;
    for (int i = 0; i < model.input_count; i++) model.slots[i] = inputs[i];
    for (int i = 0; i < model.output_count; i++) model.slots[model.input_count + i] = outputs[i];
    *added = model;
    *(r->last_step ? &r->last_step->next : &r->steps) = added;
    r->last_step = added;
}

void region_whole(lw_scope *s, region *r, step_kind kind, scalar_op op) {
    region_step whole = {
        .kind = kind, .op = op, .input_count = r->input_count, .output_count = r->output_count};
    region_add(s, r, whole, r->inputs, r->outputs);
}

void region_convert(lw_scope *s, region *r, slot *input, slot *output) {
    region_add(s, r, (region_step){.kind = STEP_CONVERT, .input_count = 1, .output_count = 1},
               &input, &output);
}

void region_of_conversion(lw_scope *s, region *r, lw_dtype from, lw_dtype to) {
    region_init(s, r, 1, 1);
    if (!scope_ok(s)) return;
    r->inputs[0] = region_slot(s, r, from, 0, NULL);
    r->outputs[0] = region_slot(s, r, to, 0, NULL);
    region_convert(s, r, r->inputs[0], r->outputs[0]);
}

/* A slot of the same shape to do arithmetic in: `model` itself, unless that is half precision. */
static slot *computed(lw_scope *s, region *r, scalar_op op, slot *model) {
    bool works_on_bits = op == OP_WHERE || op == OP_NEXTAFTER;
    lw_dtype dtype = works_on_bits ? model->dtype : dtype_computed(model->dtype);
    return dtype == model->dtype ? model : region_slot_like(s, r, dtype, model);
}

void region_map(lw_scope *s, region *r, scalar_op op, int count, slot *const *inputs,
                slot *output) {
    slot *operands[3];
    for (int i = 0; i < count; i++) {
        operands[i] = computed(s, r, op, inputs[i]);
        if (operands[i] != inputs[i]) region_convert(s, r, inputs[i], operands[i]);
    }
    slot *result = computed(s, r, op, output);
    region_add(s, r,
               (region_step){.kind = STEP_MAP, .op = op, .input_count = count, .output_count = 1},
               operands, &result);
    if (result != output) region_convert(s, r, result, output);
}

/* Appends the real slots that stand for `whole`, and returns the place past them. */
static slot **add_parts(lw_scope *s, region *r, lw_dtype real, slot *whole, slot **parts) {
    *parts++ = whole->dtype == real ? whole : region_slot_like(s, r, real, whole);
    if (dtype_is(whole->dtype, KIND_COMPLEX)) *parts++ = region_slot_like(s, r, real, whole);
    return parts;
}

void region_lanes(lw_scope *s, region *r, lane_kernel_id kernel, lane_problem problem,
                  int input_count, slot *const *inputs, int output_count, slot *const *outputs) {
    lw_dtype real = dtype_real_part(inputs[0]->dtype);
    slot *parts[LANE_MAX_ARGUMENTS], **end = parts;
    for (int i = 0; i < input_count; i++) {
        slot **own = end;
        end = add_parts(s, r, real, inputs[i], own);
        if (end - own == 2) {
            region_map(s, r, OP_REAL, 1, &inputs[i], own[0]);
            region_map(s, r, OP_IMAG, 1, &inputs[i], own[1]);
        } else if (own[0] != inputs[i]) {
            region_convert(s, r, inputs[i], own[0]);
        }
    }
    slot **results = end;
    for (int i = 0; i < output_count; i++) end = add_parts(s, r, real, outputs[i], end);
    region_step model = {.kind = STEP_LANES,
                         .kernel = kernel,
                         .element = inputs[0]->dtype,
                         .problem = arena_copy(s, &r->memory, &problem, 1, sizeof problem),
                         .input_count = (int)(results - parts),
                         .output_count = (int)(end - results)};
    region_add(s, r, model, parts, results);
    for (int i = 0; i < output_count; i++, results++) {
        if (dtype_is(outputs[i]->dtype, KIND_COMPLEX))
            region_map(s, r, OP_MAKE_COMPLEX, 2, results++, outputs[i]);
        else if (outputs[i] != *results)
            region_convert(s, r, *results, outputs[i]);
    }
}
