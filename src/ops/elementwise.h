/* The family of primitives that apply a scalar_op to each element. */
#ifndef LANEWISE_OPS_ELEMENTWISE_H
#define LANEWISE_OPS_ELEMENTWISE_H

#include "ops/ops.h"

typedef enum { GIVES_SAME, GIVES_BOOL, GIVES_REAL_PART } elementwise_result;

typedef struct {
    scalar_op op;
    dtype_kinds kinds;
    elementwise_result result;
} elementwise_variant;

void elementwise_shape(lw_scope *s, call *c);
void elementwise_lower(lw_scope *s, const call *c, region *r);

/* The fields of a member's descriptor. */
#define ELEMENTWISE(text, arity, op, kinds, result)                                                \
    .name = (text), .operand_count = (arity), .result_count = 1,                                   \
    .variant = &(const elementwise_variant){op, kinds, result}, .shape = elementwise_shape,        \
    .lower = elementwise_lower

/* Promote the operands, then apply. A member that takes floats but no integers gets those as
 * float64. */
lw_array *unary(lw_scope *s, const primitive *p, lw_array *x);
lw_array *binary(lw_scope *s, const primitive *p, lw_array *x, lw_array *y);

#endif
