/* Turning random words into draws. */
#include <math.h>

#include "lanewise/searching.h"
#include "lanewise/symbolic.h"
#include "ops/complex.h"
#include "ops/literal.h"
#include "ops/random.h"

/* What the public functions have in common. */
typedef struct {
    const char *operation;
    lw_array *key;
    lw_dtype dtype;
    int rank;
    const lw_dim *shape;
} draw;

static bool draw_check(lw_scope *s, const draw *d, dtype_kinds kinds) {
    return key_check(s, d->operation, d->key) && dtype_check(s, d->operation, d->dtype, kinds) &&
           shape_check(s, d->operation, d->rank, d->shape);
}

static bool parameter_check(lw_scope *s, const draw *d, const char *name, const lw_array *x,
                            dtype_kinds kinds) {
    if (!array_check(s, d->operation, x) || !dtype_check(s, d->operation, x->dtype, kinds))
        return false;
    if (!require_stretch(s, d->operation, x, d->rank, d->shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: %s has shape %s, which does not broadcast to %s; give the whole shape of "
                   "the draw",
                   d->operation, name, array_shape_phrase(x).chars,
                   shape_phrase(d->rank, d->shape).chars);
    return scope_ok(s);
}

/* Whether a condition holds everywhere; UNKNOWN while it is traced. */
static truth holds(lw_scope *s, lw_array *condition) {
    lw_array *all = array_known(lw_all(s, condition, LW_ALL_AXES, NULL, false));
    return !scope_ok(s) || all->value ? UNKNOWN : is_true(s, all) ? YES : NO;
}

static void refuse_unless(lw_scope *s, const draw *d, lw_array *condition, const char *need) {
    truth known = holds(s, condition);
    if (known == YES) return;
    phrase message = {0};
    phrase_append(&message, "%s: a draw of %s needs %s", d->operation, lw_dtype_name(d->dtype),
                  need);
    if (known == NO)
        scope_fail(s, LW_ERROR_VALUE, "%s", message.chars);
    else
        lw_check(s, condition, message.chars);
}

static lw_array *words(lw_scope *s, const draw *d, random_stream stream) {
    return random_words(s, d->key, stream, d->rank, d->shape);
}

/* Multiples of 2^-53 in [0, 1). In float32 they are rounded, and may reach 1. */
static lw_array *fractions(lw_scope *s, const draw *d, random_stream stream, lw_dtype dtype) {
    size_t mark = lw_scope_mark(s);
    lw_array *x = keep_only(s, mark, lw_bitwise_right_shift(s, words(s, d, stream), lw_int(s, 11)));
    return keep_only(s, mark, lw_multiply(s, lw_astype(s, x, dtype), lw_float(s, 0x1p-53)));
}

/* Floats */

static lw_array *next_toward(lw_scope *s, lw_array *x, double direction) {
    return lw_nextafter(s, x, lw_float(s, direction));
}

/* Every dtype rounds the same float64 draw. Halving the bounds keeps their difference finite. */
lw_array *lw_random_uniform(lw_scope *s, lw_array *key, lw_dtype dtype, int rank,
                            const lw_dim *shape, lw_array *low, lw_array *high) {
    draw d = {"random.uniform", key, dtype, rank, shape};
    if (!draw_check(s, &d, KIND_FLOAT) || !parameter_check(s, &d, "low", low, KINDS_ORDERED) ||
        !parameter_check(s, &d, "high", high, KINDS_ORDERED))
        return poison;
    low = lw_astype(s, low, LW_FLOAT64);
    high = lw_astype(s, high, LW_FLOAT64);
    lw_array *rounded_low = lw_astype(s, low, dtype), *rounded_high = lw_astype(s, high, dtype);
    lw_array *finite = lw_logical_and(s, lw_isfinite(s, rounded_low), lw_isfinite(s, rounded_high));
    refuse_unless(s, &d, lw_logical_and(s, finite, lw_less_equal(s, low, high)),
                  "low <= high, both finite in that dtype");
    lw_array *first = lw_where(s, lw_less(s, rounded_low, low),
                               next_toward(s, rounded_low, INFINITY), rounded_low);
    lw_array *last = next_toward(s, rounded_high, -INFINITY);
    lw_array *half_low = lw_multiply(s, low, lw_float(s, 0.5));
    lw_array *half_width = lw_subtract(s, lw_multiply(s, high, lw_float(s, 0.5)), half_low);

    size_t mark = lw_scope_mark(s);
    lw_array *x = fractions(s, &d, STREAM_UNIFORM, LW_FLOAT64);
    x = keep_only(s, mark, lw_add(s, half_low, lw_multiply(s, x, half_width)));
    x = keep_only(s, mark, lw_astype(s, lw_add(s, x, x), dtype));
    x = keep_only(s, mark, lw_where(s, lw_greater(s, x, last), last, x));
    return keep_only(s, mark, lw_where(s, lw_less(s, x, first), first, x));
}

/* Box and Muller's method: the squared modulus of a complex normal number is exponential, and its
 * argument is uniform. The tails reach 8.6 standard deviations in every dtype. */
lw_array *lw_random_normal(lw_scope *s, lw_array *key, lw_dtype dtype, int rank,
                           const lw_dim *shape) {
    draw d = {"random.normal", key, dtype, rank, shape};
    if (!draw_check(s, &d, KINDS_INEXACT)) return poison;
    bool is_complex = dtype_is(dtype, KIND_COMPLEX);
    lw_dtype real = dtype_computed(dtype_real_part(dtype));

    size_t mark = lw_scope_mark(s);
    lw_array *x = lw_add(s, fractions(s, &d, STREAM_NORMAL_RADIUS, real), lw_float(s, 0x1p-53));
    x = keep_only(s, mark, lw_log(s, x));
    lw_array *radius =
        keep_only(s, mark, lw_sqrt(s, lw_multiply(s, x, lw_int(s, is_complex ? -1 : -2))));
    lw_array *angle =
        lw_multiply(s, fractions(s, &d, STREAM_NORMAL_ANGLE, real), lw_float(s, 2 * M_PI));
    x = lw_multiply(s, radius, lw_cos(s, angle));
    if (is_complex) x = make_complex(s, x, lw_multiply(s, radius, lw_sin(s, angle)));
    return keep_only(s, mark, lw_astype(s, x, dtype));
}

lw_array *lw_random_bernoulli(lw_scope *s, lw_array *key, lw_dtype dtype, int rank,
                              const lw_dim *shape, lw_array *probability) {
    draw d = {"random.bernoulli", key, dtype, rank, shape};
    if (!draw_check(s, &d, KINDS_ALL) || !parameter_check(s, &d, "p", probability, KINDS_ORDERED))
        return poison;
    lw_array *p = lw_astype(s, probability, LW_FLOAT64);
    refuse_unless(s, &d, lw_equal(s, p, lw_clip(s, p, lw_int(s, 0), lw_int(s, 1))), "0 <= p <= 1");
    return lw_astype(s, lw_less(s, fractions(s, &d, STREAM_BERNOULLI, LW_FLOAT64), p), dtype);
}

/* Integers */

static lw_array *top_half(lw_scope *s, lw_array *x) {
    return lw_bitwise_right_shift(s, x, lw_int(s, 32));
}

static lw_array *bottom_half(lw_scope *s, lw_array *x) {
    return lw_bitwise_and(s, x, lw_int(s, UINT32_MAX));
}

/* floor(x y / 2^64), by long multiplication. */
static lw_array *top_of_product(lw_scope *s, lw_array *x, lw_array *y) {
    size_t mark = lw_scope_mark(s);
    lw_array *x0 = bottom_half(s, x), *x1 = top_half(s, x);
    lw_array *y0 = bottom_half(s, y), *y1 = top_half(s, y);
    lw_array *first = lw_add(s, lw_multiply(s, x1, y0), top_half(s, lw_multiply(s, x0, y0)));
    lw_array *second = lw_add(s, lw_multiply(s, x0, y1), bottom_half(s, first));
    lw_array *carries = lw_add(s, top_half(s, first), top_half(s, second));
    return keep_only(s, mark, lw_add(s, lw_multiply(s, x1, y1), carries));
}

/* Uniform in [0, largest]. For up to 2^32 outcomes, the remainder of a word favours none by more
 * than a part in 2^32. For more, two words make a fraction of 128 bits, which scales the count. */
static lw_array *integers_up_to(lw_scope *s, const draw *d, lw_array *largest) {
    lw_array *count = lw_add(s, largest, lw_int(s, 1)), *word = words(s, d, STREAM_INTEGER);
    lw_array *is_few = lw_less_equal(s, largest, lw_int(s, UINT32_MAX));
    lw_array *among_few = lw_remainder(s, word, count);
    if (holds(s, is_few) == YES) return among_few;

    lw_array *from_second = top_of_product(s, words(s, d, STREAM_INTEGER_FRACTION), count);
    lw_array *carry = lw_less(s, lw_add(s, lw_multiply(s, word, count), from_second), from_second);
    lw_array *among_many = lw_add(s, top_of_product(s, word, count), carry);
    /* A count of 2^64 has wrapped to 0. */
    return lw_where(s, is_few, among_few, lw_where(s, count, among_many, word));
}

/* Whether `converted` is the same integer as `x`. */
static lw_array *survives(lw_scope *s, lw_array *x, lw_array *converted) {
    lw_array *zero = lw_int(s, 0);
    return lw_logical_and(s, lw_equal(s, lw_astype(s, converted, x->dtype), x),
                          lw_equal(s, lw_less(s, converted, zero), lw_less(s, x, zero)));
}

static lw_array *largest_integer(lw_scope *s, lw_dtype dtype) {
    return lw_astype(s, lw_float(s, INFINITY), dtype);
}

lw_array *lw_random_randint(lw_scope *s, lw_array *key, lw_dtype dtype, int rank,
                            const lw_dim *shape, lw_array *low, lw_array *high) {
    draw d = {"random.randint", key, dtype, rank, shape};
    if (!draw_check(s, &d, KINDS_INTEGER) || !parameter_check(s, &d, "low", low, KINDS_INTEGER) ||
        (high && !parameter_check(s, &d, "high", high, KINDS_INTEGER)))
        return poison;
    size_t mark = lw_scope_mark(s);
    lw_array *below_high = high ? lw_subtract(s, high, lw_int(s, 1)) : largest_integer(s, dtype);
    lw_array *first = lw_astype(s, low, dtype), *last = lw_astype(s, below_high, dtype);
    lw_array *fit = lw_logical_and(s, survives(s, low, first), survives(s, below_high, last));
    lw_array *ordered = lw_less_equal(s, first, last);
    if (high) ordered = lw_logical_and(s, ordered, lw_less(s, below_high, high));
    refuse_unless(s, &d, lw_logical_and(s, fit, ordered),
                  "low < high, with low and high - 1 in the range of that dtype");

    /* Integers wrap around, so uint64 gives the right bits for every dtype. */
    last = lw_astype(s, lw_where(s, ordered, last, first), LW_UINT64);
    first = lw_astype(s, first, LW_UINT64);
    lw_array *offsets = integers_up_to(s, &d, lw_subtract(s, last, first));
    return keep_only(s, mark, lw_astype(s, lw_add(s, first, offsets), dtype));
}

/* The words are distinct, so their order has no ties to bias it. */
lw_array *lw_random_permutation(lw_scope *s, lw_array *key, lw_array *x, int axis) {
    const char *operation = "random.permutation";
    if (!key_check(s, operation, key) || !array_check(s, operation, x)) return poison;
    axis = axis_resolve(s, operation, axis, x->rank > 0 ? x->rank : 1);
    lw_dim count = 0;
    if (x->rank > 0)
        count = x->shape[axis];
    else if (dtype_check(s, operation, x->dtype, KINDS_INTEGER))
        count = read_size(s, operation, x);
    if (!shape_check(s, operation, 1, &count)) return poison;
    lw_array *order = lw_argsort(s, random_words(s, key, STREAM_PERMUTATION, 1, &count), 0, false);
    return x->rank > 0 ? lw_take(s, x, order, axis) : order;
}
