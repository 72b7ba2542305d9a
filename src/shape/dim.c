/* Arithmetic on dimensions, which keeps each one a polynomial in canonical form. */
#include "shape/dim.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/scope.h"
#include "shape/terms.h"

enum { LONGEST_NAME = 63, LONGEST_EXPANSION = 1 << 18 };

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

/* Sums */

static int by_monomial(const void *a, const void *b) {
    lw_dim x = ((const term *)a)->monomial, y = ((const term *)b)->monomial;
    return (x > y) - (x < y);
}

/* Sizes tend to be added up in the order in which they were made. */
static void sort_terms(int64_t count, term *terms) {
    int64_t sorted = 1;
    while (sorted < count && terms[sorted - 1].monomial <= terms[sorted].monomial) sorted++;
    if (sorted < count) qsort(terms, (size_t)count, sizeof *terms, by_monomial);
}

/* The canonical sum of `terms`, which it reorders. */
static lw_dim collect(lw_scope *s, int64_t count, term *terms) {
    int64_t *words = scope_allocate(s, 2 * count + 1, sizeof *words);
    if (!words) return 0;
    int64_t length = 1, symbolic = 0;
    for (int64_t i = 0; i < count; i++)
        if (terms[i].monomial == 1)
            words[0] = add_constants(s, words[0], terms[i].coefficient);
        else
            terms[symbolic++] = terms[i];
    sort_terms(symbolic, terms);
    for (int64_t i = 0; i < symbolic;) {
        term merged = terms[i];
        while (++i < symbolic && terms[i].monomial == merged.monomial)
            merged.coefficient = add_constants(s, merged.coefficient, terms[i].coefficient);
        if (merged.coefficient == 0) continue;
        words[length++] = merged.monomial;
        words[length++] = merged.coefficient;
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

lw_dim plain_sum(lw_scope *s, int64_t count, const lw_dim *terms) {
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

lw_dim dim_sum(lw_scope *s, int64_t count, const lw_dim *terms) {
    return cancel_divisions(s, plain_sum(s, count, terms));
}

lw_dim dim_add(lw_scope *s, lw_dim a, lw_dim b) {
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b)) return add_constants(s, a, b);
    if (a == 0 || b == 0) return a + b;
    return dim_sum(s, 2, (lw_dim[]){a, b});
}

lw_dim dim_subtract(lw_scope *s, lw_dim a, lw_dim b) {
    return dim_add(s, a, dim_multiply(s, b, -1));
}

/* Products */

/* Fills `atoms`, which has room for MAX_DEGREE, in ascending order, and returns their number. */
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

lw_dim divide_monomials(lw_scope *s, lw_dim a, lw_dim b) {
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
    if (a == 1 || b == 1) return a == 1 ? b : a;
    int64_t a_count = term_count(a), b_count = term_count(b);
    /* A few products of sums could otherwise fill all memory, and expressions are never freed. */
    if (a_count > 2 && b_count > 2 && a_count * b_count > LONGEST_EXPANSION)
        scope_fail(s, LW_ERROR_VALUE, "a product of sizes has more than %d terms",
                   LONGEST_EXPANSION);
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
