/* The vocabulary that composites and rules are written in: the public functions, and a few more. */
#ifndef LANEWISE_OPS_OPS_H
#define LANEWISE_OPS_OPS_H

#include "array/list.h"
#include "graph/host.h"
#include "graph/primitive.h"
#include "graph/sizes.h"
#include "lanewise/creation.h"
#include "lanewise/elementwise.h"
#include "lanewise/indexing.h"
#include "lanewise/linalg.h"
#include "lanewise/manipulation.h"
#include "lanewise/reductions.h"

/* The dtype that checked operands are promoted to. */
lw_dtype common_dtype(int count, lw_array *const *operands);

/* `x` in the dtype that an operation works in. It may return `x` itself without holding it, and it
 * refuses a literal integer that the dtype cannot hold. */
lw_array *promote(lw_scope *s, const char *operation, lw_array *x, lw_dtype dtype);
/* Whether `x` is anything but such a literal. */
bool fits_dtype(const lw_array *x, lw_dtype dtype);

/* The value of a concrete scalar, converted to a real dtype. */
void read_scalar(lw_scope *s, const char *operation, lw_array *x, lw_dtype dtype, void *number);

/* `x`, with everything else since the mark dropped. It ends a chain of large temporaries. */
static inline lw_array *keep_only(lw_scope *s, size_t mark, lw_array *x) {
    lw_scope_rewind(s, mark, &x, 1);
    return scope_ok(s) ? x : poison;
}

/* A size as a scalar of that dtype, and 0, 1, ..., count - 1 as int64. */
lw_array *size_value(lw_scope *s, lw_dim size, lw_dtype dtype);
lw_array *iota(lw_scope *s, lw_dim count);
/* For a long one, which is then not copied there from the host. */
lw_array *iota_on(lw_scope *s, lw_dim count, const device *d);

/* `length` elements along an axis that is counted from the front, with nothing clamped. */
lw_array *slice_axis(lw_scope *s, lw_array *x, int axis, lw_dim start, lw_dim length, int64_t step);
/* `count` new axes of size 1, the first of them at `position`. */
lw_array *insert_axes(lw_scope *s, lw_array *x, int position, int count);
lw_array *move_axis(lw_scope *s, lw_array *x, int source, int destination);

/* A product that autocast leaves in full precision, as part of a decomposition or a solver. */
lw_array *full_matmul(lw_scope *s, lw_array *a, lw_array *b);

/* One number in any shape, with no memory behind it. */
static inline lw_array *uniform(lw_scope *s, int64_t number, lw_dtype dtype, int rank,
                                const lw_dim *shape) {
    return lw_broadcast_to(s, lw_astype(s, lw_int(s, number), dtype), rank, shape);
}

/* An operand with all the axes of the call's batch. */
lw_array *with_batch(lw_scope *s, const call *c, int operand);

/* The shape and view rules of a primitive that gives its one operand as it is. */
void identity_shape(lw_scope *s, call *c);
bool identity_view(const call *c, const lw_array *x, lw_array *result);

/* For derivative rules. */

/* Zeros of the dtype and shape of `like`, which take no memory. */
lw_array *zeros_view(lw_scope *s, const lw_array *like);
/* `x`, or those zeros if it is NULL. */
lw_array *or_zeros(lw_scope *s, lw_array *x, const lw_array *like);
/* The sum of two tangents, either of which may be NULL. */
lw_array *add_tangents(lw_scope *s, lw_array *a, lw_array *b);
/* Sums over the axes along which an array of that shape would broadcast to `x`. */
lw_array *sum_to_shape(lw_scope *s, lw_array *x, int rank, const lw_dim *shape);

/* The jvp rule of a primitive with one result that is linear in all its operands together. */
void linear_jvp(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result_tangents);
/* And of one whose results do not change when its operands change a little. */
void constant_jvp(lw_scope *s, const call *c, lw_array *const *tangents,
                  lw_array **result_tangents);

/* For a product's transpose rule: the operand that it is linear in. It is an error if both are. */
int linear_factor(lw_scope *s, const call *c);
void fail_not_linear(lw_scope *s, const primitive *p);

#endif
