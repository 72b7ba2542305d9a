/* The inside of an array. It is either concrete, a strided view of a buffer, or traced, the name of
 * a value in a graph. */
#ifndef LANEWISE_ARRAY_ARRAY_H
#define LANEWISE_ARRAY_ARRAY_H

#include "array/device.h"
#include "array/dtype.h"
#include "array/layout.h"
#include "base/scope.h"
#include "shape/shape.h"

struct lw_array {
    object header;
    lw_dtype dtype;
    int rank;
    bool is_literal;      /* a number written in a formula, which does not widen other operands */
    bool is_long_integer; /* a float64 literal that stands for an integer beyond 64 bits */
    lw_dim literal_size;  /* the symbolic size that a traced literal stands for */
    object *owner;        /* the buffer or the trace's token, of which this holds one reference */
    struct value *value;  /* NULL unless traced */
    /* Under a derivative, a traced array is a pair of arrays from outside it, and holds both. */
    lw_array *primal, *tangent;
    const device *device; /* NULL on the host; elsewhere `data` cannot be read */
    char *data;           /* aligned for the dtype */
    int64_t *strides;     /* in bytes */
    lw_dim *shape;
};

/* What a traced array holds, so that one that escapes gives an error and never a dangling pointer.
 * It does not hold the graph, which may hold a user's function that closes over the array. */
typedef struct {
    object header;
    const char *transform;
    const char *fate; /* for an array that belongs to no trace: why it has no values */
} trace_token;

/* What calls return after an error: a static float64 zero, whose fields are safe to read. */
extern lw_array *const poison;
/* A static scalar, for effects that always happen. */
extern lw_array *const always_true;

/* A dtype and a shape that belong to the scope. Its contents come later: memory of its own, a view
 * of another's, or a value in a trace. */
lw_array *array_new(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape);
/* The same, with the dtype and device of another, and its shape less some first axes. */
lw_array *array_like_item(lw_scope *s, const lw_array *model, int batch_rank);
static inline lw_array *array_like(lw_scope *s, const lw_array *model) {
    return array_like_item(s, model, 0);
}
/* Fresh row-major memory on the host, not cleared. */
void array_allocate(lw_scope *s, lw_array *x);
/* A new array with such memory. */
lw_array *host_array(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape);

/* `x` itself, with a reference in the scope: the result of an operation that changes nothing. */
static inline lw_array *array_hold(lw_scope *s, lw_array *x) {
    return scope_adopt(s, object_retain(&x->header)) ? x : poison;
}

/* The array beneath any derivatives that are being taken. It has values unless vmap or a loop is
 * tracing it too. */
static inline lw_array *array_known(lw_array *x) {
    while (x->primal) x = x->primal;
    return x;
}

lw_array *array_literal(lw_scope *s, lw_dtype dtype, const void *number);

/* Whether the scope is good and `x` is an array that a user may pass. Errors name `operation`. */
bool array_check_slowly(lw_scope *s, const char *operation, const lw_array *x);
static inline bool array_check(lw_scope *s, const char *operation, const lw_array *x) {
    return (scope_ok(s) && x && x != poison) || array_check_slowly(s, operation, x);
}
bool arrays_check(lw_scope *s, const char *operation, int count, lw_array *const *arrays);
/* The same, and that it has values. */
bool array_check_concrete(lw_scope *s, const char *operation, const lw_array *x);
/* For a traced array: fails if its token has a fate. */
void array_tell_fate(lw_scope *s, const char *operation, const lw_array *x);
/* That a row-major copy could be addressed, even with its empty axes grown to 1. This holds for
 * every concrete array, so sizes and offsets within one need no further checks. */
bool array_check_size(lw_scope *s, const lw_array *x);

/* The rest are for concrete arrays. */
int64_t array_size(const lw_array *x);
/* What its elements would take, side by side. */
static inline int64_t array_bytes(const lw_array *x) {
    return array_size(x) * dtype_size(x->dtype);
}
bool array_is_row_major(const lw_array *x);
void array_set_row_major(lw_array *x);
/* Whether its memory may be written: nothing can see it but the holders of that many references. */
bool array_is_exclusive(const lw_array *x, long holders);

/* The stride along one of `batch_rank` axes, to which those before the core of `x` broadcast. */
static inline int64_t broadcast_stride(const lw_array *x, int core_rank, int batch_rank, int axis) {
    int own_axis = axis - (batch_rank - (x->rank - core_rank));
    return own_axis < 0 || x->shape[own_axis] == 1 ? 0 : x->strides[own_axis];
}

/* The walk over that whole batch. `storage` has room for batch_rank + 1 axes. */
layout broadcast_layout(layout_axis *storage, const lw_array *x, int core_rank, int batch_rank,
                        const int64_t *batch);

static inline phrase array_shape_phrase(const lw_array *x) {
    return shape_phrase(x->rank, x->shape);
}

#endif
