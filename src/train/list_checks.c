#include "train/list_checks.h"

#include <inttypes.h>

#include "base/checked.h"
#include "ops/gather.h"

typedef struct {
    const char *operation, *role, *things;
    lw_dim count;
    int64_t rule; /* a sum_rule, for lengths */
} list_attributes;

#define LIST_SCHEMA                                                                                \
    SCHEMA(list_attributes, FIELD(list_attributes, operation, FIELD_TEXT),                         \
           FIELD(list_attributes, role, FIELD_TEXT), FIELD(list_attributes, things, FIELD_TEXT),   \
           FIELD(list_attributes, count, FIELD_DIM), FIELD(list_attributes, rule, FIELD_INTEGER))

static void list_shape(lw_scope *s, call *c) {
    const list_attributes *a = c->attributes;
    lw_dtype dtype = c->operands[1]->dtype;
    if (c->operands[0]->dtype != LW_BOOL || (dtype != LW_INT64 && dtype != LW_UINT64))
        scope_fail(s, LW_ERROR_TYPE, "%s: takes a bool and 64-bit integers", c->primitive->name);
    if (a->rule != SUM_EQUALS && a->rule != SUM_DIVIDES)
        scope_fail(s, LW_ERROR_VALUE, "%s: %" PRId64 " is no rule", c->primitive->name, a->rule);
    shape_check(s, c->primitive->name, 1, &a->count);
}

/* Both operands in row-major memory, and with the whole batch, so that a plain loop can read them.
 */
typedef struct {
    const list_attributes *attributes;
    const char *is_active;
    const lw_array *list;
    int64_t item_count;
} listing;

static listing listing_of(lw_scope *s, const call *c) {
    lw_array *active = lw_copy(s, with_batch(s, c, 0)), *list = lw_copy(s, with_batch(s, c, 1));
    return (listing){c->attributes, active->data, list, scope_ok(s) ? array_size(active) : 0};
}

static int64_t element_at(const listing *l, int64_t position) {
    return ((const int64_t *)l->list->data)[position];
}

/* Such as "indices[2, 5] is -1". Under vmap the first coordinates are the item's. */
static phrase element_phrase(const listing *l, int64_t position) {
    const lw_array *x = l->list;
    phrase text = {0};
    phrase_append(&text, "%.40s", l->attributes->role);
    for (int i = 0; i < x->rank; i++)
        phrase_append(&text, "%s%" PRId64 "%s", i ? ", " : "[",
                      position / (x->strides[i] / dtype_size(x->dtype)) % x->shape[i],
                      i == x->rank - 1 ? "]" : "");
    if (x->dtype == LW_UINT64)
        phrase_append(&text, " is %" PRIu64, (uint64_t)element_at(l, position));
    else
        phrase_append(&text, " is %" PRId64, element_at(l, position));
    return text;
}

/* Choices */

static void choices_perform(lw_scope *s, const call *c) {
    const list_attributes *a = c->attributes;
    if (!any_index_outside(s, c->operands[1], 0, (uint64_t)a->count - 1)) return;
    listing l = listing_of(s, c);
    for (int64_t i = 0; i < l.item_count && scope_ok(s); i++)
        if (l.is_active[i] && (uint64_t)element_at(&l, i) >= (uint64_t)a->count)
            scope_fail(s, LW_ERROR_INDEX, "%s: %s, which is out of range for %" PRId64 " %s",
                       a->operation, element_phrase(&l, i).chars, a->count, a->things);
}

const primitive check_choices_primitive = {
    .name = "check_choices",
    .operand_count = 2,
    .flags = HAS_EFFECT,
    .attributes = LIST_SCHEMA,
    .shape = list_shape,
    .perform = choices_perform,
};

/* Lengths */

static int lengths_core_rank(const void *attributes, int operand) {
    (void)attributes;
    return operand;
}

/* The length to blame is the first that takes the sum too far, or else the last. */
static void fail_to_add_up(lw_scope *s, const listing *l, int64_t first, int64_t end, int64_t sum) {
    const list_attributes *a = l->attributes;
    int64_t blamed = first, so_far = 0;
    for (; blamed < end - 1; blamed++)
        if ((so_far = saturating_add(so_far, element_at(l, blamed))) > a->count) break;
    phrase place = {0};
    if (first < end)
        phrase_append(&place, " (%s, where they %s)", element_phrase(l, blamed).chars,
                      sum > a->count ? "pass that" : "end");
    scope_fail(s, LW_ERROR_VALUE, "%s: the lengths add up to %" PRId64 "%s, %s %" PRId64 " %s%s",
               a->operation, sum, sum == INT64_MAX ? " or more" : "",
               a->rule == SUM_EQUALS ? "but there are" : "which does not divide", a->count,
               a->things, place.chars);
}

static void check_item(lw_scope *s, const listing *l, int64_t first, int64_t end) {
    const list_attributes *a = l->attributes;
    int64_t sum = 0;
    for (int64_t i = first; i < end; i++) {
        if (element_at(l, i) < 0) {
            scope_fail(s, LW_ERROR_VALUE, "%s: %s, which cannot be a length", a->operation,
                       element_phrase(l, i).chars);
            return;
        }
        sum = saturating_add(sum, element_at(l, i));
    }
    if (sum != a->count && (a->rule == SUM_EQUALS || sum == 0 || a->count % sum != 0))
        fail_to_add_up(s, l, first, end, sum);
}

static void lengths_perform(lw_scope *s, const call *c) {
    listing l = listing_of(s, c);
    int64_t length = core_shape(c, 1)[0];
    for (int64_t i = 0; i < l.item_count && scope_ok(s); i++)
        if (l.is_active[i]) check_item(s, &l, i * length, (i + 1) * length);
}

const primitive check_lengths_primitive = {
    .name = "check_lengths",
    .operand_count = 2,
    .flags = HAS_EFFECT,
    .attributes = LIST_SCHEMA,
    .core_rank_of = lengths_core_rank,
    .shape = list_shape,
    .perform = lengths_perform,
};

/* An empty list has no dtype of its own, so any will do. */
static lw_array *checked(lw_scope *s, const primitive *p, list_attributes a, lw_array *x) {
    if (!array_check(s, a.operation, x)) return poison;
    if (!dtype_is(x->dtype, KINDS_INTEGER) && shape_size(s, x->rank, x->shape) != 0)
        scope_fail(s, LW_ERROR_TYPE,
                   "%s: the %s must be integers, not %s; convert them with astype", a.operation,
                   a.role, lw_dtype_name(x->dtype));
    lw_array *wide = lw_astype(s, x, LW_INT64);
    apply(s, p, &a, (lw_array *[]){effect_predicate(), x->dtype == LW_UINT64 ? x : wide});
    return scope_ok(s) ? wide : poison;
}

lw_array *checked_choices(lw_scope *s, const char *operation, const char *role, lw_array *choices,
                          lw_dim count, const char *things) {
    return checked(s, &check_choices_primitive, (list_attributes){operation, role, things, count},
                   choices);
}

lw_array *checked_lengths(lw_scope *s, const char *operation, lw_array *lengths, sum_rule rule,
                          lw_dim count, const char *things) {
    vector_check(s, operation, "lengths", lengths);
    return checked(s, &check_lengths_primitive,
                   (list_attributes){operation, "lengths", things, count, rule}, lengths);
}

bool vector_check(lw_scope *s, const char *operation, const char *role, const lw_array *x) {
    if (array_check(s, operation, x) && x->rank != 1)
        scope_fail(s, LW_ERROR_VALUE, "%s: the %s must have one axis, but their shape is %s",
                   operation, role, array_shape_phrase(x).chars);
    return scope_ok(s);
}
