/* Reading a size takes two nodes. The check of its bounds obeys the predicate, which vmap may
 * batch. The definition does not, and clamps, so that a branch which no item takes has sizes that
 * are valid. */
#include "graph/data_sizes.h"

#include <inttypes.h>

#include "base/checked.h"
#include "devices/cpu/cpu.h"
#include "graph/host.h"
#include "graph/trace.h"

void fail_without_value(lw_scope *s, lw_dim size) {
    scope_fail(
        s, LW_ERROR_VALUE,
        "size %s has no value here. A symbolic size gets one inside jit, from the shape of an "
        "argument in specs or from dim_from, and keeps it until that function or body returns",
        dim_phrase(size).chars);
}

static int64_t integer_in(lw_scope *s, lw_array *x) {
    int64_t number;
    cpu_convert_number(x->dtype, on_host(s, x)->data, LW_INT64, &number);
    return x->dtype == LW_UINT64 && number < 0 ? INT64_MAX : number;
}

static bool is_integer_scalar(lw_scope *s, const lw_array *x) {
    if (dtype_check(s, "dim_from", x->dtype, KINDS_INTEGER) && x->rank != 0)
        scope_fail(s, LW_ERROR_VALUE, "dim_from: needs a scalar, but the shape is %s",
                   array_shape_phrase(x).chars);
    return scope_ok(s);
}

static void scalar_shape(lw_scope *s, call *c) { is_integer_scalar(s, c->operands[1]); }

/* The check */

typedef struct {
    const char *name;
    int64_t min, max;
} range_attributes;

static void range_perform(lw_scope *s, const call *c) {
    const range_attributes *range = c->attributes;
    int64_t size = integer_in(s, c->operands[1]);
    bool is_low = size < range->min;
    if ((is_low || size > range->max) && any_active(c->operands[0]))
        scope_fail(s, LW_ERROR_VALUE, "dim_from: %s is %" PRId64 ", but its %s is %" PRId64,
                   range->name, size, is_low ? "minimum" : "maximum",
                   is_low ? range->min : range->max);
}

const primitive check_range_primitive = {
    .name = "check_range",
    .operand_count = 2,
    .flags = HAS_EFFECT,
    .attributes = SCHEMA(range_attributes, FIELD(range_attributes, name, FIELD_TEXT),
                         FIELD(range_attributes, min, FIELD_INTEGER),
                         FIELD(range_attributes, max, FIELD_INTEGER)),
    .shape = scalar_shape,
    .perform = range_perform,
};

/* The definition */

typedef struct {
    lw_dim symbol;
} symbol_attributes;

lw_dim symbol_defined_by(const node *n) {
    return ((const symbol_attributes *)n->attributes)->symbol;
}

/* graph_run binds the symbol itself, and nothing else can. */
static void definition_perform(lw_scope *s, const call *c) {
    fail_without_value(s, ((const symbol_attributes *)c->attributes)->symbol);
}

const primitive dim_from_primitive = {
    .name = "dim_from",
    .operand_count = 2,
    .flags = HAS_EFFECT,
    .attributes = SCHEMA(symbol_attributes, FIELD(symbol_attributes, symbol, FIELD_DIM)),
    .shape = scalar_shape,
    .perform = definition_perform,
};

/* No name of a user's has a # in it. */
static lw_dim new_symbol(lw_scope *s, dim_range range) {
    static atomic_long made;
    phrase name = {0};
    phrase_append(&name, "n#%ld", atomic_fetch_add(&made, 1));
    return dim_symbol(s, name.chars, range);
}

lw_dim clamped_size(lw_scope *s, lw_array *x, dim_range range) {
    x = array_known(x);
    if (!x->value) return clamp(integer_in(s, x), range.low, range.high);
    const graph *trace = trace_for(s, "dim_from", 1, &x);
    if (trace && trace->mode != TRACE_EVERYTHING)
        scope_fail(
            s, LW_ERROR_VALUE,
            "dim_from: under vmap this integer may differ between items, but they must all have "
            "one "
            "shape. Share it with in_axes=None, or pad to the largest size and mask with lw.where");
    lw_dim symbol = new_symbol(s, range);
    apply(s, &dim_from_primitive, &(symbol_attributes){symbol}, (lw_array *[]){always_true, x});
    return scope_ok(s) ? symbol : 0;
}

lw_dim lw_dim_from(lw_scope *s, lw_array *x, int64_t min, int64_t max) {
    if (min < 0 || min > max)
        scope_fail(s, LW_ERROR_VALUE,
                   "dim_from: the minimum, %" PRId64
                   ", must be at least 0 and not above the maximum",
                   min);
    if (!array_check(s, "dim_from", x) || !is_integer_scalar(s, x)) return 0;
    lw_dim size = clamped_size(s, x, (dim_range){min, max});
    if (!dim_is_symbolic(size) && scope_ok(s) && size == integer_in(s, array_known(x))) return size;
    phrase name = {0};
    phrase_append(&name, dim_is_symbolic(size) ? "size %s" : "the size", dim_phrase(size).chars);
    apply(s, &check_range_primitive, &(range_attributes){name.chars, min, max},
          (lw_array *[]){effect_predicate(), x});
    return scope_ok(s) ? size : 0;
}
