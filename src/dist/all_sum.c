/* Weighted sums over the ranks. The operands are the predicate, the factor, and any number of
 * arrays, each with a core of its own. */
#include "base/checked.h"
#include "devices/devices.h"
#include "dist/buckets.h"
#include "dist/collective.h"
#include "ops/unchanged.h"

enum { FACTOR = 1, FIRST_TERM = 2 };

typedef struct {
    collective common;
    dim_list core_ranks;
} sum_attributes;

static int term_count(const void *attributes) {
    return ((const sum_attributes *)attributes)->core_ranks.count;
}

static int sum_core_rank(const void *attributes, int operand) {
    dim_list ranks = ((const sum_attributes *)attributes)->core_ranks;
    int term = operand - FIRST_TERM;
    return term < 0 || term >= ranks.count ? 0 : (int)clamp(ranks.items[term], 0, LW_MAX_RANK);
}

static void sum_shape(lw_scope *s, call *c) {
    if (c->operand_count != FIRST_TERM + term_count(c->attributes) ||
        c->operands[FACTOR]->dtype != LW_FLOAT64)
        scope_fail(s, LW_ERROR_TYPE, "all_sum: takes a bool, a float64 and an array for each sum");
    for (int i = FIRST_TERM; i < c->operand_count && scope_ok(s); i++) {
        lw_dtype dtype = c->operands[i]->dtype;
        dtype_check(s, ((const collective *)c->attributes)->operation, dtype, KINDS_NUMBER);
        declare_result(s, c, i - FIRST_TERM, dtype, sum_core_rank(c->attributes, i),
                       core_shape(c, i));
    }
}

/* The factor's number, if it is one and is known; else -1. */
static double plain_value(const lw_array *factor) {
    bool is_plain = !factor->value && !factor->device && factor->rank == 0 && factor->data;
    return is_plain ? *(const double *)factor->data : -1;
}

lw_array *weighted(lw_scope *s, lw_array *factor, lw_array *x) {
    if (plain_value(factor) == 1) return x;
    lw_dtype real = dtype_real_part(dtype_computed(x->dtype));
    lw_array *product = lw_multiply(s, x, lw_astype(s, factor, real));
    if (plain_value(factor) > 0) return product;
    return lw_where(s, lw_equal(s, factor, lw_int(s, 0)), lw_int(s, 0), product);
}

/* The call's factor times `x`, which has the core of that operand. */
static lw_array *weighted_like(lw_scope *s, const call *c, int operand, lw_array *x) {
    lw_array *factor = c->operands[FACTOR];
    if (factor->rank > 0)
        factor = insert_axes(s, factor, factor->rank, sum_core_rank(c->attributes, operand));
    return weighted(s, factor, x);
}

static lw_array *own_term(lw_scope *s, int index, const void *context) {
    const call *c = context;
    return weighted_like(s, c, FIRST_TERM + index, c->operands[FIRST_TERM + index]);
}

static void sum_perform(lw_scope *s, const call *c) {
    const char *operation = ((const collective *)c->attributes)->operation;
    array_list like = list_new(s, term_count(c->attributes));
    for (int i = 0; i < like.count; i++) like.items[i] = with_batch(s, c, FIRST_TERM + i);
    if (!has_other_ranks(s, c)) {
        for (int i = 0; i < like.count; i++) {
            lw_array *x = like.items[i];
            c->results[i] =
                unchanged(s, lw_astype(s, weighted_like(s, c, FIRST_TERM + i, x), x->dtype));
        }
        return;
    }
    intent own = intent_of(operation, like);
    if (!exchange_open(s, operation, &own)) return;
    array_list sums = sum_in_buckets(s, like, own_term, c);
    exchange_close(s);
    for (int i = 0; i < sums.count && scope_ok(s); i++)
        c->results[i] =
            device_transfer(s, lw_astype(s, sums.items[i], like.items[i]->dtype), c->device);
}

/* The call again, on those of `terms` that are not NULL. */
static array_list sum_present(lw_scope *s, const call *c, lw_array *factor,
                              lw_array *const *terms) {
    sum_attributes attributes = *(const sum_attributes *)c->attributes;
    array_list all = list_view(term_count(&attributes), terms);
    const bool *is_present = list_marks(s, all);
    lw_dim *ranks = scope_allocate(s, all.count, sizeof *ranks);
    if (!ranks) return empty_list;
    int count = 0;
    for (int i = 0; i < all.count; i++)
        if (is_present[i]) ranks[count++] = attributes.core_ranks.items[i];
    attributes.core_ranks = (dim_list){count, ranks};
    array_list operands = list_join(s, LIST_OF(always_true, factor), list_pick(s, all, is_present));
    array_list sums = list_new(s, count);
    if (scope_ok(s))
        apply_into(s, &all_sum_primitive, &attributes, operands.count, operands.items, sums.items);
    return list_place(s, sums, all.count, is_present);
}

static void sum_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    list_store(s, sum_present(s, c, c->operands[FACTOR], t + FIRST_TERM), out);
}

static lw_array *one(lw_scope *s) {
    return lw_array_copy_from(s, &(double){1}, LW_FLOAT64, 0, NULL);
}

static void sum_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    array_list sums = sum_present(s, c, one(s), g);
    for (int i = 0; i < sums.count; i++) {
        lw_array *sum = sums.items[i];
        if (sum)
            out[FIRST_TERM + i] =
                lw_astype(s, weighted_like(s, c, FIRST_TERM + i, sum), sum->dtype);
    }
}

const primitive all_sum_primitive = {
    .name = "all_sum",
    .operand_count = ANY_COUNT,
    .result_count = ANY_COUNT,
    .result_count_of = term_count,
    .flags = HAS_EFFECT | PERFORMS_ANYWHERE,
    .attributes =
        SCHEMA(sum_attributes, COLLECTIVE_FIELDS, FIELD(sum_attributes, core_ranks, FIELD_DIMS)),
    .core_rank_of = sum_core_rank,
    .shape = sum_shape,
    .perform = sum_perform,
    .can_inline = is_alone,
    .jvp = sum_jvp,
    .transpose = sum_transpose,
};

array_list weighted_sums(lw_scope *s, const char *operation, lw_array *factor, array_list arrays) {
    lw_dim *ranks = scope_allocate(s, arrays.count, sizeof *ranks);
    for (int i = 0; ranks && i < arrays.count; i++) ranks[i] = arrays.items[i]->rank;
    sum_attributes attributes = {collective_named(s, operation), {arrays.count, ranks}};
    return sum_present(s, &(call){.attributes = &attributes}, factor, arrays.items);
}

lw_array *sum_over_ranks(lw_scope *s, const char *operation, lw_array *x) {
    return first_of(weighted_sums(s, operation, one(s), LIST_OF(x)));
}

lw_array *mean_over_ranks(lw_scope *s, const char *operation, lw_array *x) {
    lw_dtype dtype = dtype_inexact(x->dtype);
    lw_array *sum = sum_over_ranks(s, operation, lw_astype(s, x, dtype_computed(dtype)));
    int64_t size = place_in_job(s, operation).size;
    return lw_astype(s, size == 1 ? sum : lw_divide(s, sum, lw_int(s, size)), dtype);
}
