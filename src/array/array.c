#include "array/array.h"

#include <string.h>

#include "array/buffer.h"
#include "base/checked.h"
#include "base/memory.h"

static double static_zero;
static char static_true = 1;
static int64_t no_axes[1];

lw_array *const poison = &(lw_array){
    .dtype = LW_FLOAT64, .data = (char *)&static_zero, .strides = no_axes, .shape = no_axes};
lw_array *const always_true =
    &(lw_array){.dtype = LW_BOOL, .data = &static_true, .strides = no_axes, .shape = no_axes};

static void destroy(object *self) {
    lw_array *x = (lw_array *)self;
    object_release(x->owner);
    object_release((object *)x->primal);
    object_release((object *)x->tangent);
    memory_free(self);
}

lw_array *array_new(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    lw_array *x = memory_allocate(s, (int64_t)(sizeof *x + 2 * (size_t)rank * sizeof *shape));
    if (!x) return poison;
    int64_t *axes = (int64_t *)(x + 1);
    *x = (lw_array){.dtype = dtype, .rank = rank, .shape = axes, .strides = axes + rank};
    object_init(&x->header, destroy);
    shape_copy(x->shape, rank, shape);
    return scope_adopt(s, &x->header) ? x : poison;
}

lw_array *array_like_item(lw_scope *s, const lw_array *model, int batch_rank) {
    lw_array *x = array_new(s, model->dtype, model->rank - batch_rank, model->shape + batch_rank);
    if (scope_ok(s)) x->device = model->device;
    return x;
}

void array_allocate(lw_scope *s, lw_array *x) {
    if (!array_check_size(s, x)) return;
    array_set_row_major(x);
    x->device = NULL;
    x->owner = buffer_new(s, array_bytes(x), &x->data);
}

lw_array *host_array(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    lw_array *x = array_new(s, dtype, rank, shape);
    array_allocate(s, x);
    return scope_ok(s) ? x : poison;
}

lw_array *array_literal(lw_scope *s, lw_dtype dtype, const void *number) {
    lw_array *x = host_array(s, dtype, 0, NULL);
    if (!scope_ok(s)) return poison;
    memcpy(x->data, number, (size_t)dtype_size(dtype));
    x->is_literal = true;
    return x;
}

/* Checks */

bool array_check_slowly(lw_scope *s, const char *operation, const lw_array *x) {
    scope_fail(s, LW_ERROR_VALUE, "%s: an array is %s", operation,
               x ? "the result of a call that failed" : "NULL");
    return false;
}

bool arrays_check(lw_scope *s, const char *operation, int count, lw_array *const *arrays) {
    for (int i = 0; i < count; i++)
        if (!array_check(s, operation, arrays ? arrays[i] : NULL)) return false;
    return scope_ok(s);
}

void array_tell_fate(lw_scope *s, const char *operation, const lw_array *x) {
    const char *fate = ((const trace_token *)x->owner)->fate;
    if (fate)
        scope_fail(s, LW_ERROR_VALUE, "%s: this %s array of shape %s %s", operation,
                   lw_dtype_name(x->dtype), array_shape_phrase(x).chars, fate);
}

bool array_check_concrete(lw_scope *s, const char *operation, const lw_array *x) {
    if (!array_check(s, operation, x) || !x->value) return scope_ok(s);
    array_tell_fate(s, operation, x);
    const char *remedy =
        array_known((lw_array *)x)->value
            ? "so it has no values. In place of an if, use lw.where or lw.cond; to "
              "call other libraries, use lw.pure_callback. An argument of jit that is an axis, a "
              "size or an option belongs in static_argnums"
            : "and its derivative would be lost. Use Lanewise's own functions, or "
              "lw.stop_gradient first";
    scope_fail(s, LW_ERROR_TYPE, "%s: this %s array of shape %s is being traced, %s", operation,
               lw_dtype_name(x->dtype), array_shape_phrase(x).chars, remedy);
    return scope_ok(s);
}

bool array_check_size(lw_scope *s, const lw_array *x) {
    int64_t bytes = dtype_size(x->dtype);
    for (int i = 0; i < x->rank; i++)
        if (x->shape[i] < 0 || !checked_multiply(bytes, larger(x->shape[i], 1), &bytes)) {
            scope_fail(s, LW_ERROR_VALUE, "a %s array of shape %s is too large to address",
                       lw_dtype_name(x->dtype), array_shape_phrase(x).chars);
            break;
        }
    return scope_ok(s);
}

/* Layout */

int64_t array_size(const lw_array *x) {
    int64_t size = 1;
    for (int i = 0; i < x->rank; i++) size *= x->shape[i];
    return size;
}

bool array_is_row_major(const lw_array *x) {
    int64_t expected = dtype_size(x->dtype);
    bool matches = true;
    for (int i = x->rank - 1; i >= 0; i--) {
        matches &= x->shape[i] == 1 || x->strides[i] == expected;
        expected *= x->shape[i];
    }
    return matches || expected == 0;
}

bool array_is_exclusive(const lw_array *x, long holders) {
    if (x->value || !x->owner || buffer_is_borrowed(x->owner) ||
        atomic_load(&x->header.references) > holders || atomic_load(&x->owner->references) != 1 ||
        buffer_is_lent(x->owner))
        return false;
    for (int i = 0; i < x->rank; i++)
        if (x->strides[i] == 0 && x->shape[i] > 1) return false; /* broadcast */
    return true;
}

void array_set_row_major(lw_array *x) {
    int64_t stride = dtype_size(x->dtype);
    for (int i = x->rank - 1; i >= 0; i--) {
        x->strides[i] = stride;
        stride *= larger(x->shape[i], 1);
    }
}

layout broadcast_layout(layout_axis *storage, const lw_array *x, int core_rank, int batch_rank,
                        const int64_t *batch) {
    layout l = layout_begin(storage);
    for (int i = batch_rank - 1; i >= 0; i--)
        layout_add_outer(&l, batch[i], broadcast_stride(x, core_rank, batch_rank, i));
    return l;
}

static const lw_array *or_poison(const lw_array *x) { return x ? x : poison; }

lw_dtype lw_array_dtype(const lw_array *x) { return or_poison(x)->dtype; }
int lw_array_rank(const lw_array *x) { return or_poison(x)->rank; }
const lw_dim *lw_array_shape(const lw_array *x) { return or_poison(x)->shape; }
const void *lw_array_data(const lw_array *x) {
    return or_poison(x)->device ? NULL : or_poison(x)->data;
}
const int64_t *lw_array_strides(const lw_array *x) {
    return or_poison(x)->value ? NULL : or_poison(x)->strides;
}
