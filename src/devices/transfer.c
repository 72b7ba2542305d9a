/* Moving arrays between the host and a GPU. What crosses is the span of memory that an array's
 * elements lie in, so a transposed or a broadcast array keeps its strides and needs no kernel. */
#include "array/buffer.h"
#include "devices/devices.h"
#include "devices/gpu/gpu.h"

typedef struct {
    int64_t start, size; /* in bytes, from the first element */
} span;

static span span_of(const lw_array *x) {
    span extent = {0, dtype_size(x->dtype)};
    for (int i = 0; i < x->rank; i++) {
        int64_t reach = (x->shape[i] - 1) * x->strides[i];
        extent.start += smaller(reach, 0);
        extent.size += larger(reach, -reach);
    }
    return array_size(x) > 0 ? extent : (span){0};
}

/* A device needs whole elements aligned, where the host needs only their real parts to be. */
static bool can_cross_as_it_is(const lw_array *x) {
    int size = dtype_size(x->dtype);
    for (int i = 0; i < x->rank; i++)
        if (x->strides[i] % size != 0) return false;
    return span_of(x).size / 2 <= array_size(x) * size;
}

lw_array *device_transfer(lw_scope *s, lw_array *x, const device *d) {
    if (!scope_ok(s)) return poison;
    if (x->device == d) return array_hold(s, x);
    if (x->device && d) x = device_transfer(s, x, NULL);
    if (!can_cross_as_it_is(x)) x = device_duplicate(s, x);
    lw_array *moved = array_new(s, x->dtype, x->rank, x->shape);
    if (!scope_ok(s)) return poison;

    span extent = span_of(x);
    char *start = NULL;
    moved->device = d;
    moved->owner = d ? gpu_allocate(s, d, extent.size, &start) : buffer_new(s, extent.size, &start);
    if (!scope_ok(s)) return poison;
    moved->data = start - extent.start;
    shape_copy(moved->strides, x->rank, x->strides);
    if (extent.size == 0) return moved;
    if (d)
        gpu_upload(s, d, moved->owner, 0, x->data + extent.start, extent.size);
    else
        gpu_download(s, x->device, x->owner, gpu_offset(x->owner, x->data + extent.start), start,
                     extent.size);
    return scope_ok(s) ? moved : poison;
}
