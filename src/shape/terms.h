/* Any dimension as a list of terms. */
#ifndef LANEWISE_SHAPE_TERMS_H
#define LANEWISE_SHAPE_TERMS_H

#include "shape/expression.h"

enum {
    MAX_DEGREE = 2 * LW_MAX_RANK,
    /* Searches for a simpler form or for a proof stop at longer sums, so that those stay cheap. */
    SHORT_SUM = 12
};

/* coefficient * monomial, where the monomial of a constant term is 1. */
typedef struct {
    lw_dim monomial;
    int64_t coefficient;
} term;

/* A sum's first term is its constant, even if that is 0. */
static inline int64_t term_count(lw_dim d) {
    const expression *sum = as_kind(d, EXPRESSION_SUM);
    return sum ? (sum->word_count + 1) / 2 : 1;
}

static inline term term_at(lw_dim d, int64_t index) {
    const expression *sum = as_kind(d, EXPRESSION_SUM);
    if (!sum) return dim_is_symbolic(d) ? (term){d, 1} : (term){1, d};
    if (index == 0) return (term){1, sum->words[0]};
    return (term){sum->words[2 * index - 1], sum->words[2 * index]};
}

static inline int64_t constant_term(lw_dim d) {
    term first = term_at(d, 0);
    return first.monomial == 1 ? first.coefficient : 0;
}

/* Returns 0 unless b divides a. */
lw_dim divide_monomials(lw_scope *s, lw_dim a, lw_dim b);

/* The two halves of dim_sum: merging like terms, and using a = b (a // b) + a % b wherever that
 * leaves fewer. */
lw_dim plain_sum(lw_scope *s, int64_t count, const lw_dim *terms);
lw_dim cancel_divisions(lw_scope *s, lw_dim sum);

/* The sum with `other` in place of the monomial of one of its terms. */
static inline lw_dim with_monomial_replaced(lw_scope *s, lw_dim sum, term t, lw_dim other) {
    lw_dim change = plain_sum(s, 2, (lw_dim[]){other, dim_multiply(s, t.monomial, -1)});
    return plain_sum(s, 2, (lw_dim[]){sum, dim_multiply(s, change, t.coefficient)});
}

#endif
