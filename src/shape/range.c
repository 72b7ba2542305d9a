/* Interval arithmetic on dimensions. */
#include "base/checked.h"
#include "shape/expression.h"

static const dim_range anything = {INT64_MIN, INT64_MAX};

dim_range dim_bounds(lw_dim d) {
    if (!dim_is_symbolic(d)) return (dim_range){d, d};
    const expression *e = expression_of(d);
    return e ? e->range : anything;
}

static bool is_infinite(int64_t bound) { return bound == INT64_MIN || bound == INT64_MAX; }

/* A bound that overflows says nothing, in either direction. */
static int64_t add_bounds(int64_t a, int64_t b, int64_t unbounded) {
    int64_t sum;
    return !is_infinite(a) && !is_infinite(b) && checked_add(a, b, &sum) ? sum : unbounded;
}

static dim_range add_ranges(dim_range a, dim_range b) {
    return (dim_range){add_bounds(a.low, b.low, INT64_MIN), add_bounds(a.high, b.high, INT64_MAX)};
}

static int64_t multiply_bounds(int64_t a, int64_t b) {
    if (a == 0 || b == 0) return 0;
    if (is_infinite(a) || is_infinite(b)) return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return saturating_multiply(a, b);
}

static int64_t divide_bounds(int64_t a, int64_t b) {
    return is_infinite(a) ? a : divide_down(a, larger(b, 1));
}

/* For an operation that is monotonic in each operand, the extremes are at the corners. */
static dim_range over_corners(int64_t (*operation)(int64_t, int64_t), dim_range a, dim_range b) {
    int64_t p = operation(a.low, b.low), q = operation(a.low, b.high);
    int64_t r = operation(a.high, b.low), t = operation(a.high, b.high);
    return (dim_range){smaller(smaller(p, q), smaller(r, t)), larger(larger(p, q), larger(r, t))};
}

static dim_range remainder_range(dim_range dividend, dim_range divisor) {
    int64_t high = add_bounds(divisor.high, -1, INT64_MAX);
    return (dim_range){0, dividend.low >= 0 ? smaller(high, dividend.high) : high};
}

dim_range expression_range(const expression *e) {
    const int64_t *words = e->words;
    if (e->kind == EXPRESSION_SYMBOL) return (dim_range){words[0], words[1]};
    dim_range range = dim_bounds(words[0]);
    if (e->kind == EXPRESSION_REMAINDER) return remainder_range(range, dim_bounds(words[1]));
    if (e->kind == EXPRESSION_SUM) {
        for (int64_t i = 1; i < e->word_count; i += 2)
            range = add_ranges(range, over_corners(multiply_bounds, dim_bounds(words[i]),
                                                   dim_bounds(words[i + 1])));
        return range;
    }
    int64_t (*operation)(int64_t, int64_t) = e->kind == EXPRESSION_PRODUCT    ? multiply_bounds
                                             : e->kind == EXPRESSION_QUOTIENT ? divide_bounds
                                             : e->kind == EXPRESSION_MIN      ? smaller
                                                                              : larger;
    for (int64_t i = 1; i < e->word_count; i++)
        range = over_corners(operation, range, dim_bounds(words[i]));
    return range;
}
