/* Moving arrays between devices, and reading them wherever they are. */
#include <inttypes.h>
#include <string.h>

#include "array/foreign.h"
#include "devices/devices.h"
#include "devices/gpu/gpu.h"
#include "graph/host.h"
#include "lanewise/devices.h"
#include "ops/ops.h"

typedef struct {
    const char *device;
} placement_attributes;

static void placement_shape(lw_scope *s, call *c) {
    c->device = device_named(s, ((const placement_attributes *)c->attributes)->device);
    declare_result(s, c, 0, c->operands[0]->dtype, 0, NULL);
}

static void placement_perform(lw_scope *s, const call *c) {
    lw_array *x = c->operands[0];
    c->results[0] = device_transfer(s, c->device == x->device ? x : on_host(s, x), c->device);
}

static void placement_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    out[0] = lw_to_device(s, g[0], device_name(c->operands[0]->device));
}

const primitive to_device_primitive = {
    .name = "to_device",
    .operand_count = 1,
    .result_count = 1,
    .flags = PERFORMS_ANYWHERE,
    .attributes = SCHEMA(placement_attributes, FIELD(placement_attributes, device, FIELD_TEXT)),
    .shape = placement_shape,
    .precision = PRECISION_WIDEST,
    .perform = placement_perform,
    .jvp = linear_jvp,
    .transpose = placement_transpose,
};

lw_array *lw_to_device(lw_scope *s, lw_array *x, const char *name) {
    if (!name) scope_fail(s, LW_ERROR_VALUE, "to_device: the name of the device is NULL");
    if (!array_check(s, "to_device", x)) return poison;
    x = lw_astype(s, x, x->dtype);
    return apply(s, &to_device_primitive, &(placement_attributes){name}, &x);
}

int lw_device_count(const char *kind) {
    if (!kind) return 0;
    if (strcmp(kind, "cuda") == 0) return gpu_count(DEVICE_CUDA);
    return strcmp(kind, "opencl") == 0 ? gpu_count(DEVICE_OPENCL) : strcmp(kind, "cpu") == 0;
}

const char *lw_array_device(const lw_array *x) { return device_name(x ? x->device : NULL); }

void lw_block_until_ready(lw_scope *s, lw_array *x) {
    if (array_check(s, "block_until_ready", x)) finish_work(s, x->device);
}

static void gather_from_anywhere(lw_scope *s, const lw_array *x, char *destination) {
    size_t mark = lw_scope_mark(s);
    x = on_host(s, (lw_array *)x);
    if (scope_ok(s)) array_gather(x, destination);
    lw_scope_rewind(s, mark, NULL, 0);
}

void lw_array_copy_to(lw_scope *s, const lw_array *x, void *destination, size_t capacity) {
    if (!array_check_concrete(s, "lw_array_copy_to", x)) return;
    int64_t needed = array_bytes(x);
    if (!destination) capacity = 0;
    if ((size_t)needed <= capacity)
        gather_from_anywhere(s, x, destination);
    else
        scope_fail(s, LW_ERROR_VALUE,
                   "lw_array_copy_to: a %s array of shape %s needs %" PRId64
                   " bytes, but there is room for %zu",
                   lw_dtype_name(x->dtype), array_shape_phrase(x).chars, needed, capacity);
}
