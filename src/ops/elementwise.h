/* The family of primitives that apply a scalar_op to each element. */
#ifndef LANEWISE_OPS_ELEMENTWISE_H
#define LANEWISE_OPS_ELEMENTWISE_H

#include "ops/ops.h"

typedef enum { GIVES_SAME, GIVES_BOOL, GIVES_REAL_PART } elementwise_result;

/* Where a derivative is taken: the operands, the result, and which operand varies. */
typedef struct {
    lw_array *x, *y, *result;
    bool along_y;
} point;

typedef struct {
    scalar_op op;
    dtype_kinds kinds;
    elementwise_result result;
    /* The partial derivative, or NULL for zero. For complex numbers the function is holomorphic. */
    lw_array *(*slope)(lw_scope *s, point at);
} elementwise_variant;

void elementwise_shape(lw_scope *s, call *c);
void elementwise_lower(lw_scope *s, const call *c, region *r);
void chain_rule(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result_tangents);

#define MEMBER(text, arity, ...)                                                                   \
    .name = (text), .operand_count = (arity), .result_count = 1,                                   \
    .variant = &(const elementwise_variant){__VA_ARGS__}, .shape = elementwise_shape,              \
    .lower = elementwise_lower

/* The fields of a member's descriptor: without its derivative rules, or with the chain rule. */
#define ELEMENTWISE(text, arity, op, kinds, result)                                                \
    MEMBER(text, arity, op, kinds, result), .precision = PRECISION_WIDEST
#define SMOOTH(text, arity, op, kinds, slope)                                                      \
    MEMBER(text, arity, op, kinds, GIVES_SAME, slope), .jvp = chain_rule,                          \
                                                       .precision = PRECISION_WIDEST
/* The same for one whose values or slopes outrun half precision, such as an exponential. */
#define STEEP(text, arity, op, kinds, slope)                                                       \
    MEMBER(text, arity, op, kinds, GIVES_SAME, slope), .jvp = chain_rule,                          \
                                                       .precision = PRECISION_FLOAT32

static inline lw_array *one_plus(lw_scope *s, lw_array *x) { return lw_add(s, lw_int(s, 1), x); }
static inline lw_array *one_minus(lw_scope *s, lw_array *x) {
    return lw_subtract(s, lw_int(s, 1), x);
}
/* `x` with 1 in place of 0, to divide by where the quotient will not matter. */
static inline lw_array *unless_zero(lw_scope *s, lw_array *x) {
    return lw_where(s, lw_equal(s, x, lw_int(s, 0)), lw_int(s, 1), x);
}

/* Promote the operands, then apply. A member that takes floats but no integers gets those as
 * float64. */
lw_array *unary(lw_scope *s, const primitive *p, lw_array *x);
lw_array *binary(lw_scope *s, const primitive *p, lw_array *x, lw_array *y);

#endif
