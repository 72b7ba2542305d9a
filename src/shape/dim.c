/* Arithmetic on dimensions, which keeps each one a polynomial in canonical form. */
#include "shape/dim.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/scope.h"
#include "shape/expression.h"

enum { MAX_DEGREE = 2 * LW_MAX_RANK, LONGEST_NAME = 63 };

/* coefficient * monomial, where the monomial of a constant term is 1. */
typedef struct {
    lw_dim monomial;
    int64_t coefficient;
} term;

static int64_t fit(lw_scope *s, bool fits, const int64_t *result) {
    if (fits && !dim_is_symbolic(*result)) return *result;
    scope_fail(s, LW_ERROR_VALUE, "a size does not fit in 64 bits");
    return 0;
}

static int64_t add_constants(lw_scope *s, int64_t a, int64_t b) {
    int64_t sum;
    return fit(s, checked_add(a, b, &sum), &sum);
}

static int64_t multiply_constants(lw_scope *s, int64_t a, int64_t b) {
    int64_t product;
    return fit(s, checked_multiply(a, b, &product), &product);
}

static const expression *as_kind(lw_dim d, expression_kind kind) {
    const expression *e = expression_of(d);
    return e && e->kind == kind ? e : NULL;
}

bool dim_is_symbol(lw_dim d) { return as_kind(d, EXPRESSION_SYMBOL) != NULL; }

lw_dim dim_symbol(lw_scope *s, const char *name, dim_range range) {
    size_t length = strlen(name);
    if (length == 0 || length > LONGEST_NAME)
        scope_fail(s, LW_ERROR_VALUE, "the name of a size must have 1 to %d bytes", LONGEST_NAME);
    if (range.low > range.high)
        scope_fail(s, LW_ERROR_VALUE, "size %s: its minimum, %" PRId64 ", is above its maximum",
                   name, range.low);
    if (!scope_ok(s)) return 0;
    int64_t words[2 + (LONGEST_NAME + 1) / 8] = {range.low, range.high};
    memcpy(&words[2], name, length + 1);
    return expression_intern(s, EXPRESSION_SYMBOL, 3 + (int64_t)length / 8, words);
}

/* Any dimension, seen as a list of terms */

static int64_t term_count(lw_dim d) {
    const expression *sum = as_kind(d, EXPRESSION_SUM);
    return sum ? (sum->word_count + 1) / 2 : 1;
}

static term term_at(lw_dim d, int64_t index) {
    const expression *sum = as_kind(d, EXPRESSION_SUM);
    if (!sum) return dim_is_symbolic(d) ? (term){d, 1} : (term){1, d};
    if (index == 0) return (term){1, sum->words[0]};
    return (term){sum->words[2 * index - 1], sum->words[2 * index]};
}

static int by_monomial(const void *a, const void *b) {
    lw_dim x = ((const term *)a)->monomial, y = ((const term *)b)->monomial;
    return (x > y) - (x < y);
}

/* The canonical sum of `terms`, which it reorders. */
static lw_dim collect(lw_scope *s, int64_t count, term *terms) {
    int64_t *words = scope_allocate(s, 2 * count + 1, sizeof *words);
    if (!words) return 0;
    qsort(terms, (size_t)count, sizeof *terms, by_monomial);
    int64_t length = 1;
    for (int64_t i = 0; i < count;) {
        term merged = terms[i];
        while (++i < count && terms[i].monomial == merged.monomial)
            merged.coefficient = add_constants(s, merged.coefficient, terms[i].coefficient);
        if (merged.monomial == 1) {
            words[0] = merged.coefficient;
        } else if (merged.coefficient != 0) {
            words[length++] = merged.monomial;
            words[length++] = merged.coefficient;
        }
    }
    if (!scope_ok(s)) return 0;
    if (length == 1) return words[0];
    if (length == 3 && words[0] == 0 && words[2] == 1) return words[1];
    return expression_intern(s, EXPRESSION_SUM, length, words);
}

static lw_dim rewound(lw_scope *s, size_t mark, lw_dim result) {
    lw_scope_rewind(s, mark, NULL, 0);
    return result;
}

lw_dim dim_sum(lw_scope *s, int64_t count, const lw_dim *terms) {
    int64_t total = 0, filled = 0;
    for (int64_t i = 0; i < count; i++) total += term_count(terms[i]);
    size_t mark = lw_scope_mark(s);
    term *flat = scope_allocate(s, total, sizeof *flat);
    if (!flat) return 0;
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0, n = term_count(terms[i]); j < n; j++)
            flat[filled++] = term_at(terms[i], j);
    return rewound(s, mark, collect(s, total, flat));
}

lw_dim dim_add(lw_scope *s, lw_dim a, lw_dim b) {
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b)) return add_constants(s, a, b);
    return dim_sum(s, 2, (lw_dim[]){a, b});
}

lw_dim dim_subtract(lw_scope *s, lw_dim a, lw_dim b) {
    return dim_add(s, a, dim_multiply(s, b, -1));
}

/* Any monomial, seen as an ascending list of atoms */

static int atoms_of(lw_dim monomial, lw_dim *atoms) {
    const expression *product = as_kind(monomial, EXPRESSION_PRODUCT);
    atoms[0] = monomial;
    if (!product) return monomial != 1;
    memcpy(atoms, product->words, (size_t)product->word_count * sizeof *atoms);
    return (int)product->word_count;
}

static lw_dim monomial_of(lw_scope *s, int count, const lw_dim *atoms) {
    if (count > MAX_DEGREE)
        scope_fail(s, LW_ERROR_VALUE, "a symbolic size has a degree above %d", MAX_DEGREE);
    if (count <= 1) return count ? atoms[0] : 1;
    return expression_intern(s, EXPRESSION_PRODUCT, count, atoms);
}

static lw_dim multiply_monomials(lw_scope *s, lw_dim a, lw_dim b) {
    lw_dim left[MAX_DEGREE], right[MAX_DEGREE], merged[2 * MAX_DEGREE];
    int left_count = atoms_of(a, left), right_count = atoms_of(b, right);
    for (int i = 0, j = 0; i + j < left_count + right_count;) {
        lw_dim *next = &merged[i + j];
        *next = j == right_count || (i < left_count && left[i] < right[j]) ? left[i++] : right[j++];
    }
    return monomial_of(s, left_count + right_count, merged);
}

/* Returns 0 unless b divides a. */
static lw_dim divide_monomials(lw_scope *s, lw_dim a, lw_dim b) {
    lw_dim left[MAX_DEGREE], right[MAX_DEGREE];
    int left_count = atoms_of(a, left), right_count = atoms_of(b, right), kept = 0, cancelled = 0;
    for (int i = 0; i < left_count; i++) {
        if (cancelled < right_count && left[i] == right[cancelled])
            cancelled++;
        else
            left[kept++] = left[i];
    }
    return cancelled == right_count ? monomial_of(s, kept, left) : 0;
}

lw_dim dim_multiply(lw_scope *s, lw_dim a, lw_dim b) {
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b)) return multiply_constants(s, a, b);
    int64_t a_count = term_count(a), b_count = term_count(b);
    size_t mark = lw_scope_mark(s);
    term *terms = scope_allocate(s, saturating_multiply(a_count, b_count), sizeof *terms);
    if (!terms) return 0;
    for (int64_t i = 0; i < a_count; i++)
        for (int64_t j = 0; j < b_count; j++) {
            term x = term_at(a, i), y = term_at(b, j);
            terms[i * b_count + j] = (term){multiply_monomials(s, x.monomial, y.monomial),
                                            multiply_constants(s, x.coefficient, y.coefficient)};
        }
    return rewound(s, mark, collect(s, a_count * b_count, terms));
}

/* Whether the dimension is one term with a positive coefficient. */
static bool as_positive_term(lw_dim d, term *only) {
    int64_t count = term_count(d);
    *only = term_at(d, count - 1);
    return only->coefficient > 0 && (count == 1 || (count == 2 && term_at(d, 0).coefficient == 0));
}

/* floor((q b + r) / b) = q + floor(r / b), where q b gathers the terms that b divides. */
lw_dim dim_divide(lw_scope *s, lw_dim a, lw_dim b) {
    if (dim_bounds(b).high <= 0)
        scope_fail(s, LW_ERROR_VALUE, "a size is divided by %s", dim_phrase(b).chars);
    if (!scope_ok(s)) return 0;
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b)) return divide_down(a, b);
    if (a == b) return 1;

    lw_dim whole = 0;
    term divisor;
    for (int64_t i = 0; as_positive_term(b, &divisor) && i < term_count(a); i++) {
        term t = term_at(a, i);
        if (t.coefficient % divisor.coefficient != 0) continue;
        lw_dim monomial = divide_monomials(s, t.monomial, divisor.monomial);
        whole = dim_add(s, whole, dim_multiply(s, monomial, t.coefficient / divisor.coefficient));
    }
    lw_dim rest = dim_subtract(s, a, dim_multiply(s, whole, b));
    if (rest == 0) return whole;
    if (!dim_is_symbolic(rest) && !dim_is_symbolic(b))
        return dim_add(s, whole, divide_down(rest, b));
    return dim_add(s, whole, expression_intern(s, EXPRESSION_QUOTIENT, 2, (lw_dim[]){rest, b}));
}

static lw_dim extreme(lw_scope *s, expression_kind kind, lw_dim a, lw_dim b) {
    if (dim_compare(s, a, DIM_AT_MOST, b) == YES) return kind == EXPRESSION_MIN ? a : b;
    if (dim_compare(s, b, DIM_AT_MOST, a) == YES) return kind == EXPRESSION_MIN ? b : a;
    return expression_intern(s, kind, 2, (lw_dim[]){smaller(a, b), larger(a, b)});
}

lw_dim dim_min(lw_scope *s, lw_dim a, lw_dim b) { return extreme(s, EXPRESSION_MIN, a, b); }
lw_dim dim_max(lw_scope *s, lw_dim a, lw_dim b) { return extreme(s, EXPRESSION_MAX, a, b); }

static lw_dim substitute_in_sum(lw_scope *s, lw_dim sum, const dim_bindings *bindings) {
    int64_t count = term_count(sum);
    size_t mark = lw_scope_mark(s);
    lw_dim *terms = scope_allocate(s, count, sizeof *terms);
    if (!terms) return 0;
    for (int64_t i = 0; i < count; i++) {
        term t = term_at(sum, i);
        terms[i] = dim_multiply(s, dim_substitute(s, t.monomial, bindings), t.coefficient);
    }
    return rewound(s, mark, dim_sum(s, count, terms));
}

lw_dim dim_substitute(lw_scope *s, lw_dim d, const dim_bindings *bindings) {
    const expression *e = expression_of(d);
    if (!e) return d;
    if (e->kind == EXPRESSION_SUM) return substitute_in_sum(s, d, bindings);
    if (e->kind == EXPRESSION_SYMBOL) {
        for (int i = 0; i < bindings->count; i++)
            if (bindings->symbols[i] == d) return bindings->values[i];
        return d;
    }
    lw_dim (*operation)(lw_scope *, lw_dim, lw_dim) = e->kind == EXPRESSION_PRODUCT ? dim_multiply
                                                      : e->kind == EXPRESSION_QUOTIENT ? dim_divide
                                                      : e->kind == EXPRESSION_MIN      ? dim_min
                                                                                       : dim_max;
    lw_dim result = dim_substitute(s, e->words[0], bindings);
    for (int64_t i = 1; i < e->word_count; i++)
        result = operation(s, result, dim_substitute(s, e->words[i], bindings));
    return result;
}
