/* Integers written in a formula. One is int64, or uint64 if it is too large for that. A long
 * integer, which fits neither, is stored as the nearest float64 but is promoted as an integer: so
 * it can join floating-point operands, and is an error among exact ones. */
#ifndef LANEWISE_OPS_LITERAL_H
#define LANEWISE_OPS_LITERAL_H

#include "array/array.h"

static inline lw_array *long_integer(lw_scope *s, double nearest) {
    lw_array *x = array_literal(s, LW_FLOAT64, &nearest);
    if (scope_ok(s)) x->is_long_integer = true;
    return x;
}

/* A symbolic size in a formula is a literal too, though it is traced and has no data. */
static inline bool is_symbolic_literal(const lw_array *x) { return x->literal_size != 0; }

/* So is a number that jit or a loop is tracing. */
static inline bool is_traced_number(const lw_array *x) {
    return x->is_literal && x->value && !is_symbolic_literal(x);
}
/* A scalar that is being traced, as such a number. Any other array comes back as it is. */
lw_array *as_traced_number(lw_scope *s, lw_array *x);

/* The integer or the size that a scalar stands for, which must be known or such a literal. */
lw_dim read_size(lw_scope *s, const char *operation, lw_array *x);
/* That an integer dtype can hold a size. */
void require_size_fits(lw_scope *s, const char *operation, lw_dim size, lw_dtype dtype);

/* The dtype that promotion sees. */
static inline lw_dtype nominal_dtype(const lw_array *x) {
    return x->is_long_integer ? LW_INT64 : x->dtype;
}

/* dtype_promote for two literals, where integers stay integers. */
static inline lw_dtype promote_literals(lw_dtype a, lw_dtype b) {
    bool integers = dtype_is(a, KINDS_INTEGER) && dtype_is(b, KINDS_INTEGER);
    return integers && a != b ? LW_UINT64 : dtype_promote(a, b);
}

/* The ends of the range of bool or an integer dtype. */
static inline uint64_t highest_integer(lw_dtype dtype) {
    if (dtype == LW_BOOL) return 1;
    return UINT64_MAX >> (64 - 8 * dtype_size(dtype) + dtype_is(dtype, KIND_SIGNED));
}
static inline int64_t lowest_integer(lw_dtype dtype) {
    return dtype_is(dtype, KIND_SIGNED) ? -(int64_t)highest_integer(dtype) - 1 : 0;
}

#endif
