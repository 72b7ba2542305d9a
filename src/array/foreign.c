#include "array/foreign.h"

#include "array/buffer.h"
#include "array/layout.h"
#include "base/checked.h"

void array_gather(const lw_array *x, char *destination) {
    layout_axis axes[LW_MAX_RANK];
    layout l = layout_of(axes, x->rank, x->shape, x->strides);
    layout_gather(&l, x->data, dtype_size(x->dtype), 0, array_size(x), destination);
}

lw_array *array_snapshot(lw_scope *s, const lw_array *x) {
    lw_array *copy = host_array(s, x->dtype, x->rank, x->shape);
    if (!scope_ok(s)) return poison;
    array_gather(x, copy->data);
    return copy;
}

static void swap_bytes(lw_array *x) {
    int width = dtype_size(dtype_real_part(x->dtype));
    char *end = x->data + array_bytes(x);
    for (char *number = x->data; number < end; number += width)
        for (int low = 0, high = width - 1; low < high; low++, high--) {
            char byte = number[low];
            number[low] = number[high];
            number[high] = byte;
        }
}

static bool is_aligned(const lw_array *x) {
    uint64_t bits = (uintptr_t)x->data;
    for (int i = 0; i < x->rank; i++) bits |= (uint64_t)x->strides[i];
    return bits % (uint64_t)dtype_size(dtype_real_part(x->dtype)) == 0;
}

/* A stride that is never stepped along may be anything, so it keeps its row-major value. */
static void take_strides(lw_scope *s, const char *operation, lw_array *x, const int64_t *strides) {
    array_set_row_major(x);
    if (!strides || array_size(x) == 0) return;
    int64_t span = 0;
    for (int i = 0; i < x->rank; i++) {
        if (x->shape[i] == 1) continue;
        x->strides[i] = strides[i];
        int64_t distance = strides[i] < 0 ? saturating_multiply(strides[i], -1) : strides[i];
        span = saturating_add(span, saturating_multiply(distance, x->shape[i]));
    }
    if (span == INT64_MAX)
        scope_fail(s, LW_ERROR_VALUE, "%s: strides %s reach beyond the address space", operation,
                   shape_phrase(x->rank, strides).chars);
}

static lw_array *borrow(lw_scope *s, const char *operation, const foreign_memory *memory) {
    object *owner = buffer_borrow(s, memory->release, memory->user);
    bool valid = dtype_check(s, operation, memory->dtype, KINDS_ALL) &&
                 shape_check(s, operation, memory->rank, memory->shape);
    lw_array *x = valid ? array_new(s, memory->dtype, memory->rank, memory->shape) : poison;
    if (!array_check_size(s, x)) {
        object_release(owner);
        return poison;
    }
    x->owner = owner;
    x->data = memory->data ? (char *)memory->data : poison->data;
    take_strides(s, operation, x, memory->strides);
    if (!memory->data && array_size(x) > 0)
        scope_fail(s, LW_ERROR_VALUE, "%s: the data of an array of shape %s is NULL", operation,
                   array_shape_phrase(x).chars);
    return scope_ok(s) ? x : poison;
}

lw_array *array_import(lw_scope *s, const char *operation, const foreign_memory *memory) {
    lw_array *x = borrow(s, operation, memory);
    if (is_aligned(x) && !memory->is_byte_swapped) return x;
    x = array_snapshot(s, x);
    if (scope_ok(s) && memory->is_byte_swapped) swap_bytes(x);
    return x;
}

lw_array *lw_array_wrap(lw_scope *s, const void *data, lw_dtype dtype, int rank,
                        const int64_t *shape, const int64_t *strides, void (*release)(void *user),
                        void *user) {
    foreign_memory memory = {data, dtype, rank, shape, strides, false, release, user};
    return array_import(s, "lw_array_wrap", &memory);
}

lw_array *lw_array_copy_from(lw_scope *s, const void *data, lw_dtype dtype, int rank,
                             const int64_t *shape) {
    foreign_memory memory = {.data = data, .dtype = dtype, .rank = rank, .shape = shape};
    return array_snapshot(s, borrow(s, "lw_array_copy_from", &memory));
}
