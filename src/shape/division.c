/* Quotients and remainders of dimensions. */
#include "base/checked.h"
#include "base/scope.h"
#include "shape/terms.h"

/* A dividend written as whole * b + scale * rest + offset, where b = scale * divisor and
 * 0 <= offset < scale. Its quotient is whole + rest // divisor, and its remainder is
 * scale * (rest % divisor) + offset. */
typedef struct {
    lw_dim whole, rest, divisor;
    int64_t scale, offset;
} division;

static int64_t constant_remainder(int64_t a, int64_t b) { return a % b < 0 ? a % b + b : a % b; }

/* For a > 0. */
static int64_t common_divisor(int64_t a, int64_t b) {
    for (b = constant_remainder(b, a); b != 0;) {
        int64_t next = a % b;
        a = b;
        b = next;
    }
    return a;
}

/* Whether the dimension is one term with a positive coefficient. */
static bool as_positive_term(lw_dim d, term *only) {
    int64_t count = term_count(d);
    *only = term_at(d, count - 1);
    return only->coefficient > 0 && (count == 1 || (count == 2 && constant_term(d) == 0));
}

/* The terms of `a` that `b` divides, divided by it. A constant that it does not divide is rounded
 * down. */
static lw_dim whole_part(lw_scope *s, lw_dim a, lw_dim b) {
    term divisor;
    if (!as_positive_term(b, &divisor)) return a == b;
    int64_t count = term_count(a);
    size_t mark = lw_scope_mark(s);
    lw_dim *parts = scope_allocate(s, count, sizeof *parts);
    if (!parts) return 0;
    for (int64_t i = 0; i < count; i++) {
        term t = term_at(a, i);
        if (t.monomial == 1 || t.coefficient % divisor.coefficient == 0)
            parts[i] = dim_multiply(s, divide_monomials(s, t.monomial, divisor.monomial),
                                    divide_down(t.coefficient, divisor.coefficient));
    }
    lw_dim whole = plain_sum(s, count, parts);
    lw_scope_rewind(s, mark, NULL, 0);
    return whole;
}

static division reduced(lw_scope *s, lw_dim a, lw_dim b) {
    lw_dim whole = whole_part(s, a, b);
    lw_dim rest = plain_sum(s, 2, (lw_dim[]){a, dim_multiply(s, dim_multiply(s, whole, -1), b)});
    if (dim_is_symbolic(b)) return (division){whole, rest, b, 1, 0};
    int64_t scale = b;
    for (int64_t i = 0, count = term_count(rest); i < count; i++)
        if (term_at(rest, i).monomial != 1)
            scale = common_divisor(scale, term_at(rest, i).coefficient);
    return (division){whole, whole_part(s, rest, scale), b / scale, scale,
                      constant_remainder(constant_term(rest), scale)};
}

/* The atom, or the one number that its range leaves. */
static lw_dim atom(lw_scope *s, expression_kind kind, lw_dim a, lw_dim b) {
    if (a == 0) return 0;
    lw_dim d = expression_intern(s, kind, 2, (lw_dim[]){a, b});
    dim_range range = dim_bounds(d);
    bool is_finite = range.low != INT64_MIN && range.low != INT64_MAX;
    return range.low == range.high && is_finite && !dim_is_symbolic(range.low) ? range.low : d;
}

/* (x // p + k) // q = (x + k p) // (p q), so that halving again and again does not nest. */
static lw_dim quotient(lw_scope *s, lw_dim a, lw_dim b) {
    int64_t count = term_count(a), both;
    term last = term_at(a, count - 1);
    const expression *inner = as_kind(last.monomial, EXPRESSION_QUOTIENT);
    if (!inner || count > 2 || last.coefficient != 1 || dim_is_symbolic(b) ||
        dim_is_symbolic(inner->words[1]) || !checked_multiply(inner->words[1], b, &both))
        return atom(s, EXPRESSION_QUOTIENT, a, b);
    lw_dim carried = dim_multiply(s, constant_term(a), inner->words[1]);
    return dim_divide(s, dim_add(s, inner->words[0], carried), both);
}

/* Negates both operands if the divisor is negative. Returns -1 if so, 0 on error, and else 1. */
static int make_divisor_positive(lw_scope *s, lw_dim *a, lw_dim *b) {
    if (*b == 0) scope_fail(s, LW_ERROR_VALUE, "a size is divided by 0");
    if (dim_bounds(*b).high > 0) return scope_ok(s);
    *a = dim_multiply(s, *a, -1);
    *b = dim_multiply(s, *b, -1);
    return -scope_ok(s);
}

lw_dim dim_divide(lw_scope *s, lw_dim a, lw_dim b) {
    if (!make_divisor_positive(s, &a, &b)) return 0;
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b)) return dim_add(s, divide_down(a, b), 0);
    if (b == 1) return a;
    division parts = reduced(s, a, b);
    return dim_add(s, parts.whole, quotient(s, parts.rest, parts.divisor));
}

lw_dim dim_remainder(lw_scope *s, lw_dim a, lw_dim b) {
    int sign = make_divisor_positive(s, &a, &b);
    if (!sign) return 0;
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b))
        return dim_multiply(s, constant_remainder(a, b), sign);
    division parts = reduced(s, a, b);
    lw_dim times = atom(s, EXPRESSION_QUOTIENT, parts.rest, parts.divisor);
    lw_dim left = dim_is_symbolic(times)
                      ? atom(s, EXPRESSION_REMAINDER, parts.rest, parts.divisor)
                      : dim_subtract(s, parts.rest, dim_multiply(s, times, parts.divisor));
    return dim_multiply(s, dim_add(s, dim_multiply(s, left, parts.scale), parts.offset), sign);
}

/* The sum with a remainder in it written by way of its quotient, or the reverse; or as it is. */
static lw_dim exchanged(lw_scope *s, lw_dim sum, term t) {
    const expression *e = expression_of(t.monomial);
    if (!e || (e->kind != EXPRESSION_QUOTIENT && e->kind != EXPRESSION_REMAINDER)) return sum;
    lw_dim a = e->words[0], b = e->words[1];
    if (e->kind == EXPRESSION_REMAINDER) {
        lw_dim taken = dim_multiply(s, dim_multiply(s, quotient(s, a, b), -1), b);
        return with_monomial_replaced(s, sum, t, plain_sum(s, 2, (lw_dim[]){a, taken}));
    }
    if (dim_is_symbolic(b) || t.coefficient % b != 0) return sum;
    lw_dim left = dim_multiply(s, atom(s, EXPRESSION_REMAINDER, a, b), -1);
    return with_monomial_replaced(s, sum, (term){dim_multiply(s, t.monomial, b), t.coefficient / b},
                                  plain_sum(s, 2, (lw_dim[]){a, left}));
}

lw_dim cancel_divisions(lw_scope *s, lw_dim sum) {
    int64_t count = term_count(sum);
    for (int64_t i = 1; count > 2 && count <= SHORT_SUM && i < count; i++) {
        lw_dim other = exchanged(s, sum, term_at(sum, i));
        if (term_count(other) < count) return cancel_divisions(s, other);
    }
    return sum;
}
