#include "graph/region_node.h"

#include "base/memory.h"
#include "devices/devices.h"

static void destroy(object *self) {
    region_destroy(&((fused_region *)self)->region);
    memory_free(self);
}

fused_region *fused_region_new(lw_scope *s, int input_count, int output_count) {
    fused_region *fused = memory_allocate(s, sizeof *fused);
    if (!fused) return NULL;
    object_init(&fused->header, destroy);
    region_init(s, &fused->region, input_count, output_count);
    return scope_adopt(s, &fused->header) && scope_ok(s) ? fused : NULL;
}

static int fused_result_count(const void *attributes) {
    return fused_region_of(attributes)->output_count;
}

static int fused_core_rank(const void *attributes, int operand) {
    return fused_region_of(attributes)->inputs[operand]->rank;
}

/* A body from a file may give a result that is not what it declared. */
static void fused_shape(lw_scope *s, call *c) {
    const region *r = fused_region_of(c->attributes);
    for (int i = 0; i < r->input_count; i++) {
        const lw_array *x = c->operands[i];
        const slot *wanted = r->inputs[i];
        if (x->dtype != wanted->dtype ||
            !shape_equal(wanted->rank, x->shape + x->rank - wanted->rank, wanted->rank,
                         wanted->shape))
            scope_fail(s, LW_ERROR_VALUE, "a %s array of shape %s is not what was compiled for",
                       lw_dtype_name(x->dtype), array_shape_phrase(x).chars);
    }
    for (int i = 0; i < r->output_count; i++)
        declare_result(s, c, i, r->outputs[i]->dtype, r->outputs[i]->rank, r->outputs[i]->shape);
}

/* At an operand's last use, the evaluator holds the only reference to it. A GPU's kernel
 * need not keep the order of the steps, so this is for the host. */
static bool can_hold(const lw_array *operand, const lw_array *result) {
    return !result->device && array_is_exclusive(operand, 1) && array_is_row_major(operand) &&
           shape_equal(operand->rank, operand->shape, result->rank, result->shape);
}

bool fused_reuse_memory(const call *c, int output) {
    const region *r = fused_region_of(c->attributes);
    lw_array *result = c->results[output];
    for (int i = 0; i < r->input_count; i++) {
        if (!region_may_overwrite(r->inputs[i], r->outputs[output]) ||
            !can_hold(c->operands[i], result))
            continue;
        array_set_row_major(result);
        result->owner = object_retain(c->operands[i]->owner);
        result->data = c->operands[i]->data;
        return true;
    }
    return false;
}

static void fused_perform(lw_scope *s, const call *c) {
    const region *r = fused_region_of(c->attributes);
    for (int i = 0; i < r->output_count; i++)
        if (!fused_reuse_memory(c, i)) device_allocate(s, c->results[i]);
    if (scope_ok(s) && array_size(c->results[0]) > 0) device_run(s, r, c->operands, c->results);
}

/* It is never saved or differentiated, and so is not in the registry. */
const primitive fused_descriptor = {
    .name = "region",
    .operand_count = ANY_COUNT,
    .result_count = ANY_COUNT,
    .flags = PERFORMS_ANYWHERE,
    .result_count_of = fused_result_count,
    .attributes = SCHEMA(fused_attributes, FIELD(fused_attributes, steps, FIELD_TEXT),
                         FIELD(fused_attributes, fused, FIELD_FUNCTION)),
    .core_rank_of = fused_core_rank,
    .shape = fused_shape,
    .perform = fused_perform,
};
