/* Running one call at once: as a view, as an effect, or as a region of its own. */
#include "array/axis_order.h"
#include "devices/devices.h"
#include "graph/dispatch.h"
#include "graph/host.h"
#include "graph/profile.h"

static slot *core_slot(lw_scope *s, region *r, const lw_array *x, int core_rank) {
    return region_slot(s, r, x->dtype, core_rank, x->shape + x->rank - core_rank);
}

/* A conversion to the same dtype is a copy, which is asked for in order to get row-major memory. */
static bool may_follow_operands(const region *r) {
    const region_step *first = r->steps;
    bool converts = first->kind == STEP_CONVERT && first->slots[0]->dtype != first->slots[1]->dtype;
    bool is_elementwise = r->output_count == 1 && r->outputs[0]->rank == 0;
    for (int i = 0; i < r->input_count; i++) is_elementwise &= r->inputs[i]->rank == 0;
    return is_elementwise && (converts || first->kind == STEP_MAP);
}

/* The sum of two transposed arrays is laid out as they are, so that all three are read in order. */
static void follow_operands(const call *c) {
    int order[LW_MAX_RANK];
    if (shared_axis_order(c->operand_count, c->operands, c->batch_rank, order))
        array_set_axis_order(c->results[0], order);
}

void call_lower(lw_scope *s, const call *c, region *r) {
    const primitive *p = c->primitive;
    region_init(s, r, c->operand_count, p->result_count);
    for (int i = 0; i < c->operand_count && scope_ok(s); i++)
        r->inputs[i] = core_slot(s, r, c->operands[i], core_rank_of(p, c->attributes, i));
    for (int i = 0; i < p->result_count && scope_ok(s); i++)
        r->outputs[i] = core_slot(s, r, c->results[i], c->results[i]->rank - c->batch_rank);
    if (scope_ok(s)) p->lower(s, c, r);
}

static void run_region(lw_scope *s, const call *c) {
    bool all_empty = true;
    for (int i = 0; i < c->primitive->result_count; i++) {
        device_allocate(s, c->results[i]);
        if (!scope_ok(s)) return;
        all_empty &= array_size(c->results[i]) == 0;
    }
    if (all_empty) return;

    region r;
    call_lower(s, c, &r);
    if (scope_ok(s) && c->batch_rank > 1 && may_follow_operands(&r)) follow_operands(c);
    device_run(s, &r, c->operands, c->results);
    region_destroy(&r);
}

static bool try_view(const call *c, const lw_array *operand) {
    lw_array *result = c->results[0];
    result->data = operand->data;
    shape_copy(result->strides, c->batch_rank, operand->strides);
    if (array_size(result) == 0)
        array_set_row_major(result);
    else if (!c->primitive->view(c, operand, result))
        return false;
    result->owner = object_retain(operand->owner);
    return true;
}

static void make_view(lw_scope *s, const call *c) {
    lw_array *operand = c->operands[0];
    if (!array_check_size(s, c->results[0]) || try_view(c, operand)) return;
    lw_array *copy = device_duplicate(s, operand);
    if (scope_ok(s)) try_view(c, copy);
}

static void execute(lw_scope *s, const call *c) {
    if (c->primitive->lower)
        run_region(s, c);
    else if (c->primitive->view)
        make_view(s, c);
    else if (c->device && !(c->primitive->flags & PERFORMS_ANYWHERE))
        perform_on_host(s, c);
    else
        c->primitive->perform(s, c);
}

static const char *first_text(const call *c) {
    for (const field *f = c->primitive->attributes.fields; f && f->name; f++)
        if (f->kind == FIELD_TEXT) return *(const char *const *)field_in(c->attributes, f);
    return "";
}

/* A profile waits for the device after each call, so that the time goes to the one that took it. */
void call_execute(lw_scope *s, const call *c) {
    int64_t start = profile_start();
    execute(s, c);
    if (!start) return;
    device_wait(s, c->device);
    profile_note(c->primitive->name, list_view(c->operand_count, c->operands), first_text(c),
                 start);
}
