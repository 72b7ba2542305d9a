/* Changing dtype, on request and by promotion. */
#include <inttypes.h>
#include <string.h>

#include "devices/cpu/cpu.h"
#include "lanewise/symbolic.h"
#include "ops/literal.h"
#include "ops/ops.h"

typedef struct {
    lw_dtype dtype;
} convert_attributes;

static void convert_shape(lw_scope *s, call *c) {
    lw_dtype from = c->operands[0]->dtype, to = ((const convert_attributes *)c->attributes)->dtype;
    if (!dtype_check(s, "astype", to, KINDS_ALL)) return;
    if (dtype_is(from, KIND_COMPLEX) && !dtype_is(to, KIND_COMPLEX))
        scope_fail(s, LW_ERROR_TYPE,
                   "astype: converting %s to %s would drop the imaginary part; take real() first",
                   lw_dtype_name(from), lw_dtype_name(to));
    declare_result(s, c, 0, to, 0, NULL);
}

static void convert_lower(lw_scope *s, const call *c, region *r) {
    (void)c;
    region_convert(s, r, r->inputs[0], r->outputs[0]);
}

static void convert_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    lw_dtype dtype = c->operands[0]->dtype;
    out[0] = lw_astype(s, dtype_is(dtype, KIND_COMPLEX) ? g[0] : lw_real(s, g[0]), dtype);
}

const primitive convert_primitive = {
    .name = "convert",
    .operand_count = 1,
    .result_count = 1,
    .attributes = SCHEMA(convert_attributes, FIELD(convert_attributes, dtype, FIELD_DTYPE)),
    .shape = convert_shape,
    .precision = PRECISION_WIDEST,
    .lower = convert_lower,
    .jvp = linear_jvp,
    .transpose = convert_transpose,
};

static lw_array *convert(lw_scope *s, lw_array *x, lw_dtype dtype) {
    return apply(s, &convert_primitive, &(convert_attributes){dtype}, &x);
}

/* A literal is converted on the spot, so that a trace records no node for it. */
static lw_array *convert_literal(lw_scope *s, const lw_array *x, lw_dtype dtype) {
    lw_array *result = host_array(s, dtype, 0, NULL);
    if (!scope_ok(s)) return poison;
    cpu_convert_number(x->dtype, x->data, dtype, result->data);
    return result;
}

lw_array *lw_astype(lw_scope *s, lw_array *x, lw_dtype dtype) {
    if (!array_check(s, "astype", x) || !dtype_check(s, "astype", dtype, KINDS_ALL)) return poison;
    bool leaves_complex = dtype_is(x->dtype, KIND_COMPLEX) && !dtype_is(dtype, KIND_COMPLEX);
    if (leaves_complex && dtype == LW_BOOL) return lw_not_equal(s, x, lw_int(s, 0));
    if (is_symbolic_literal(x)) return size_value(s, x->literal_size, dtype);
    if (x->is_literal && !x->value && !leaves_complex) return convert_literal(s, x, dtype);
    return x->dtype == dtype && !x->is_literal ? array_hold(s, x) : convert(s, x, dtype);
}

lw_array *lw_copy(lw_scope *s, lw_array *x) {
    return array_check(s, "copy", x) ? convert(s, x, x->dtype) : poison;
}

/* Promotion */

lw_dtype common_dtype(int count, lw_array *const *operands) {
    lw_dtype of_arrays = LW_BOOL, of_literals = LW_BOOL;
    bool any_array = false;
    for (int i = 0; i < count; i++) {
        const lw_array *x = operands[i];
        if (x->is_literal)
            of_literals = promote_literals(of_literals, nominal_dtype(x));
        else
            of_arrays = dtype_promote(of_arrays, x->dtype);
        any_array |= !x->is_literal;
    }
    return any_array ? dtype_promote_literal(of_arrays, of_literals) : of_literals;
}

bool fits_dtype(const lw_array *x, lw_dtype dtype) {
    if (!x->is_literal || !dtype_is(dtype, KINDS_INTEGER)) return true;
    if (x->value) return true; /* promote leaves a check in the graph */
    if (!dtype_is(x->dtype, KINDS_INTEGER)) return !x->is_long_integer;
    int64_t number = *(const int64_t *)x->data;
    if (x->dtype == LW_INT64 && number < 0) return number >= lowest_integer(dtype);
    return (uint64_t)number <= highest_integer(dtype);
}

void require_size_fits(lw_scope *s, const char *operation, lw_dim size, lw_dtype dtype) {
    if (!dtype_is(dtype, KINDS_INTEGER) || dtype == LW_INT64) return;
    if (!require(s, operation, lowest_integer(dtype), DIM_AT_MOST, size) ||
        (dtype != LW_UINT64 &&
         !require(s, operation, size, DIM_AT_MOST, (int64_t)highest_integer(dtype))))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: %s does not fit in %s; use a wider dtype to avoid overflow", operation,
                   dim_phrase(size).chars, lw_dtype_name(dtype));
}

lw_array *as_traced_number(lw_scope *s, lw_array *x) {
    if (!x->value || x->primal || x->rank > 0) return x;
    lw_array *number = array_new(s, x->dtype, 0, NULL);
    if (!scope_ok(s)) return poison;
    number->owner = object_retain(x->owner);
    number->value = x->value;
    number->is_literal = true;
    return number;
}

static void check_number_fits(lw_scope *s, const char *operation, lw_array *x, lw_dtype dtype) {
    if (!dtype_is(x->dtype, KINDS_INTEGER) || !dtype_is(dtype, KINDS_INTEGER)) return;
    phrase message = {0};
    phrase_append(&message,
                  "%s: an integer does not fit in %s; use a wider dtype to avoid overflow",
                  operation, lw_dtype_name(dtype));
    lw_check(s, lw_equal(s, convert(s, x, dtype), x), message.chars);
}

lw_array *promote(lw_scope *s, const char *operation, lw_array *x, lw_dtype dtype) {
    if (x->dtype == dtype) return x;
    if (is_traced_number(x)) check_number_fits(s, operation, x, dtype);
    if (is_symbolic_literal(x)) require_size_fits(s, operation, x->literal_size, dtype);
    if (!fits_dtype(x, dtype)) {
        phrase number = {0};
        if (x->is_long_integer)
            phrase_append(&number, "%g", *(const double *)x->data);
        else if (x->dtype == LW_INT64)
            phrase_append(&number, "%" PRId64, *(const int64_t *)x->data);
        else
            phrase_append(&number, "%" PRIu64, *(const uint64_t *)x->data);
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: %s does not fit in %s; use a wider dtype to avoid overflow", operation,
                   number.chars, lw_dtype_name(dtype));
    }
    return lw_astype(s, x, dtype);
}

void read_scalar(lw_scope *s, const char *operation, lw_array *x, lw_dtype dtype, void *number) {
    memset(number, 0, (size_t)dtype_size(dtype));
    if (!array_check_concrete(s, operation, x) ||
        !dtype_check(s, operation, x->dtype, KINDS_ORDERED))
        return;
    if (x->rank == 0)
        cpu_convert_number(x->dtype, on_host(s, x)->data, dtype, number);
    else
        scope_fail(s, LW_ERROR_VALUE, "%s: needs a scalar, but the shape is %s", operation,
                   array_shape_phrase(x).chars);
}

lw_dim read_size(lw_scope *s, const char *operation, lw_array *x) {
    if (is_symbolic_literal(x)) return x->literal_size;
    int64_t number;
    read_scalar(s, operation, x, LW_INT64, &number);
    if (dim_is_symbolic(number) || (x->dtype == LW_UINT64 && number < 0))
        scope_fail(s, LW_ERROR_VALUE, "%s: an integer is too large to go with a size", operation);
    return scope_ok(s) ? number : 0;
}
