/* Symbolic dimensions. */
#include <string.h>

#include "check.h"
#include "shape/bindings.h"

static lw_dim size_named(lw_scope *s, const char *name) {
    return dim_symbol(s, name, (dim_range){0, INT64_MAX});
}

static bool prints_as(lw_dim d, const char *text) { return strcmp(dim_phrase(d).chars, text) == 0; }

static void equal_polynomials_are_the_same_number(lw_scope *s) {
    lw_dim a = size_named(s, "a"), b = size_named(s, "b");
    CHECK(prints_as(dim_sum(s, 5, (lw_dim[]){a, 2, b, a, 3}), "2*a + b + 5"));
    lw_dim a_squared = dim_multiply(s, a, a); /* terms print in the order first seen */
    lw_dim squares = dim_subtract(s, a_squared, dim_multiply(s, b, b));
    CHECK(dim_multiply(s, dim_add(s, a, b), dim_subtract(s, a, b)) == squares);
    CHECK(prints_as(squares, "a*a - b*b"));
    CHECK(dim_subtract(s, dim_add(s, a, 7), a) == 7);
    CHECK(dim_divide(s, dim_multiply(s, dim_multiply(s, a, 6), b), dim_multiply(s, b, 3)) ==
          dim_add(s, a, a));
    CHECK(prints_as(dim_divide(s, dim_sum(s, 4, (lw_dim[]){a, a, b, 4}), 2), "a + b//2 + 2"));
}

static void comparisons_have_three_answers(lw_scope *s) {
    lw_dim a = size_named(s, "a"), small = dim_symbol(s, "small", (dim_range){1, 8});
    CHECK(dim_compare(s, a, DIM_AT_MOST, dim_add(s, a, small)) == YES);
    CHECK(dim_compare(s, small, DIM_EQUAL, 9) == NO);
    CHECK(dim_compare(s, small, DIM_EQUAL, 8) == UNKNOWN);
    CHECK(dim_compare(s, a, DIM_AT_MOST, small) == UNKNOWN);
    CHECK(dim_compare(s, dim_min(s, a, small), DIM_AT_MOST, a) == YES);
    CHECK(dim_min(s, small, 8) == small);
}

static void overflow_is_an_error(lw_scope *s) {
    dim_multiply(s, dim_multiply(s, size_named(s, "a"), INT64_MAX), 2);
    CHECK_ERROR(s, LW_ERROR_VALUE, "does not fit in 64 bits");
    dim_divide(s, 4, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "divided by 0");
    lw_zeros(s, LW_BOOL, 1, (lw_dim[]){size_named(s, "a")});
    CHECK_ERROR(s, LW_ERROR_VALUE, "a size is symbolic, but nothing is being traced");
}

enum { SYMBOL_COUNT = 3 };

typedef struct {
    lw_dim symbols[SYMBOL_COUNT];
    int64_t values[SYMBOL_COUNT];
} sample;

/* A random expression, and its value in the sample. */
static lw_dim random_expression(lw_scope *s, const sample *at, int depth, int64_t *number) {
    if (depth == 0) {
        int64_t choice = random_between(0, SYMBOL_COUNT + 1);
        *number = choice < SYMBOL_COUNT ? at->values[choice] : random_between(-4, 6);
        return choice < SYMBOL_COUNT ? at->symbols[choice] : *number;
    }
    int64_t x, y;
    lw_dim a = random_expression(s, at, depth - 1, &x);
    lw_dim b = random_expression(s, at, (int)random_between(0, depth - 1), &y);
    switch (random_between(0, y > 0 ? 6 : 4)) {
    case 0: *number = x + y; return dim_add(s, a, b);
    case 1: *number = x - y; return dim_subtract(s, a, b);
    case 2: *number = x * y; return dim_multiply(s, a, b);
    case 3: *number = x < y ? x : y; return dim_min(s, a, b);
    case 4: *number = x < y ? y : x; return dim_max(s, a, b);
    case 5: *number = ((x % y) + y) % y; return dim_remainder(s, a, b);
    default: *number = (x - ((x % y) + y) % y) / y; return dim_divide(s, a, b);
    }
}

static void simplifying_keeps_the_value_and_ranges_hold_it(lw_scope *s) {
    for (int trial = 0; trial < 5000; trial++) {
        sample at = {{size_named(s, "a"), dim_symbol(s, "p", (dim_range){2, 9}),
                      dim_symbol(s, "q", (dim_range){-3, 3})},
                     {random_between(0, 9), random_between(2, 9), random_between(-3, 3)}};
        dim_bindings bindings = {0};
        for (int i = 0; i < SYMBOL_COUNT; i++) dim_bind(s, &bindings, at.symbols[i], at.values[i]);
        int64_t x, y;
        lw_dim a = random_expression(s, &at, 4, &x), b = random_expression(s, &at, 2, &y);
        CHECK(dim_substitute(s, a, &bindings) == x);
        CHECK(dim_bounds(a).low <= x && x <= dim_bounds(a).high);
        CHECK(dim_compare(s, a, DIM_AT_MOST, b) != (x <= y ? NO : YES));
        CHECK(dim_compare(s, a, DIM_EQUAL, b) != (x == y ? NO : YES));
    }
}

const test tests[] = {TEST(equal_polynomials_are_the_same_number),
                      TEST(comparisons_have_three_answers),
                      TEST(overflow_is_an_error),
                      TEST(simplifying_keeps_the_value_and_ranges_hold_it),
                      {0}};
