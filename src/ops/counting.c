/* The two primitives that make numbers out of sizes. */
#include "devices/devices.h"
#include "graph/data_sizes.h"
#include "graph/trace.h"
#include "ops/ops.h"

typedef struct {
    lw_dim size;
    const char *device;
} iota_attributes;

static void iota_shape(lw_scope *s, call *c) {
    const iota_attributes *a = c->attributes;
    c->device = device_named(s, a->device);
    if (shape_check(s, "iota", 1, &a->size)) declare_result(s, c, 0, LW_INT64, 1, &a->size);
}

static void iota_lower(lw_scope *s, const call *c, region *r) {
    (void)c;
    region_add(s, r, (region_step){.kind = STEP_IOTA, .output_count = 1}, NULL, r->outputs);
}

const primitive iota_primitive = {
    .name = "iota",
    .result_count = 1,
    .attributes = SCHEMA(iota_attributes, FIELD(iota_attributes, size, FIELD_DIM),
                         FIELD(iota_attributes, device, FIELD_TEXT)),
    .shape = iota_shape,
    .lower = iota_lower,
};

lw_array *iota_on(lw_scope *s, lw_dim count, const device *d) {
    return apply(s, &iota_primitive, &(iota_attributes){count, device_name(d)}, NULL);
}

lw_array *iota(lw_scope *s, lw_dim count) { return iota_on(s, count, NULL); }

typedef struct {
    lw_dim size;
} size_attributes;

static lw_dim size_of(const call *c) { return ((const size_attributes *)c->attributes)->size; }

static void size_shape(lw_scope *s, call *c) { declare_result(s, c, 0, LW_INT64, 0, NULL); }

static void size_perform(lw_scope *s, const call *c) {
    array_allocate(s, c->results[0]);
    if (scope_ok(s)) *(int64_t *)c->results[0]->data = size_of(c);
}

const primitive size_primitive = {
    .name = "size",
    .result_count = 1,
    .attributes = SCHEMA(size_attributes, FIELD(size_attributes, size, FIELD_DIM)),
    .shape = size_shape,
    .perform = size_perform,
};

lw_array *size_value(lw_scope *s, lw_dim size, lw_dtype dtype) {
    lw_array *number = dim_is_symbolic(size)
                           ? apply(s, &size_primitive, &(size_attributes){size}, NULL)
                           : lw_int(s, size);
    return lw_astype(s, number, dtype);
}

lw_array *lw_dim_value(lw_scope *s, lw_dim size) {
    if (!dim_is_symbolic(size)) return lw_int(s, size);
    if (!is_tracing()) fail_without_value(s, size);
    lw_array *x = size_value(s, size, LW_INT64);
    if (!scope_ok(s)) return poison;
    x->is_literal = true;
    x->literal_size = size;
    return x;
}
