/* The interned expressions behind symbolic dimensions. They are immutable and never freed. */
#ifndef LANEWISE_SHAPE_EXPRESSION_H
#define LANEWISE_SHAPE_EXPRESSION_H

#include "shape/dim.h"

/* A sum holds monomials, a product holds atoms, and every other kind is an atom. */
typedef enum {
    EXPRESSION_SYMBOL,   /* words: low, high, then the bytes of the name with its NUL */
    EXPRESSION_SUM,      /* words: a constant, then (monomial, coefficient) by ascending monomial */
    EXPRESSION_PRODUCT,  /* words: two or more atoms, ascending, repeated for powers */
    EXPRESSION_QUOTIENT, /* words: dividend, divisor */
    EXPRESSION_REMAINDER,
    EXPRESSION_MIN, /* words: two dimensions, ascending */
    EXPRESSION_MAX
} expression_kind;

typedef struct {
    expression_kind kind;
    int depth; /* limited, so that a pass over an expression may recurse */
    dim_range range;
    uint64_t hash;
    uint64_t fingerprint;
    int64_t word_count;
    int64_t words[];
} expression;

lw_dim expression_intern(lw_scope *s, expression_kind kind, int64_t word_count,
                         const int64_t *words);

/* NULL for a constant, and for a reserved number that names nothing. */
const expression *expression_of(lw_dim d);

static inline const expression *as_kind(lw_dim d, expression_kind kind) {
    const expression *e = expression_of(d);
    return e && e->kind == kind ? e : NULL;
}

/* A hash that is 0 for constants and adds as the terms of polynomials do. So it tells that a sum
 * is not constant without the work of forming it. */
static inline uint64_t dim_fingerprint(lw_dim d) {
    const expression *e = expression_of(d);
    return e ? e->fingerprint : 0;
}

/* From the cached ranges of its operands. */
dim_range expression_range(const expression *e);

static inline const char *symbol_name(const expression *e) { return (const char *)&e->words[2]; }

#endif
