/* Affine quantization, with PyTorch's roundings. */
#include <math.h>

#include "ops/literal.h"
#include "train/layer.h"

enum { INPUT, SCALE, ZERO_POINT };

/* Work on a traced parameter is done for each element, and so within the array's own kernel. Work
 * on a constant is done once, when compiling. */
static lw_array *parameter(lw_scope *s, array_list inputs, int which, lw_dtype dtype) {
    lw_array *x = inputs.items[INPUT], *given = inputs.items[which];
    return lw_astype(s, given->value ? lw_broadcast_to(s, given, x->rank, x->shape) : given, dtype);
}

/* The conversion at the end saturates. */
static array_list quantize(lw_scope *s, array_list inputs, void *context) {
    lw_array *x = inputs.items[INPUT];
    lw_dtype stored = *(const lw_dtype *)context, dtype = dtype_promote(working_dtype(x), stored);
    lw_array *per_step = lw_reciprocal(s, parameter(s, inputs, SCALE, dtype));
    lw_array *steps = lw_round(s, lw_multiply(s, lw_astype(s, x, dtype), per_step));
    lw_array *level = lw_add(s, steps, parameter(s, inputs, ZERO_POINT, dtype));
    return only_result(s, lw_astype(s, level, stored));
}

static array_list dequantize(lw_scope *s, array_list inputs, void *context) {
    lw_array *q = inputs.items[INPUT];
    lw_dtype wanted = *(const lw_dtype *)context;
    lw_dtype dtype = dtype_promote(dtype_computed(wanted), q->dtype);
    lw_array *steps =
        lw_subtract(s, lw_astype(s, q, dtype), parameter(s, inputs, ZERO_POINT, dtype));
    lw_array *x = lw_multiply(s, steps, parameter(s, inputs, SCALE, dtype));
    return only_result(s, lw_astype(s, x, wanted));
}

static void check_broadcasts(lw_scope *s, const char *name, const char *role, const lw_array *given,
                             const lw_array *x) {
    if (!require_stretch(s, name, given, x->rank, x->shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: the %s, of shape %s, does not broadcast to shape %s; for one to each "
                   "channel, give it axes of size 1 after the channels'",
                   name, role, array_shape_phrase(given).chars, array_shape_phrase(x).chars);
}

/* The value of a number that is written in the call. Arrays are not looked at. */
static bool read_literal(lw_scope *s, const char *name, lw_array *x, double *number) {
    if (!x->is_literal || x->value) return false;
    read_scalar(s, name, x, LW_FLOAT64, number);
    return true;
}

static bool check_parameters(lw_scope *s, const char *name, array_list inputs, lw_dtype stored) {
    lw_array *scale = inputs.items[SCALE], *zero_point = inputs.items[ZERO_POINT];
    if (!real_check(s, name, scale) || !real_check(s, name, zero_point)) return false;
    check_broadcasts(s, name, "scale", scale, inputs.items[INPUT]);
    check_broadcasts(s, name, "zero point", zero_point, inputs.items[INPUT]);
    double number;
    if (read_literal(s, name, scale, &number) && !(number > 0 && isfinite(number)))
        scope_fail(s, LW_ERROR_VALUE, "%s: the scale must be positive and finite, not %g", name,
                   number);
    if (read_literal(s, name, zero_point, &number) &&
        !(number >= (double)lowest_integer(stored) && number <= (double)highest_integer(stored) &&
          number == floor(number)))
        scope_fail(s, LW_ERROR_VALUE, "%s: the zero point must be a value of %s, not %g", name,
                   lw_dtype_name(stored), number);
    return scope_ok(s);
}

lw_array *lw_quantize(lw_scope *s, lw_array *x, lw_array *scale, lw_array *zero_point,
                      lw_dtype dtype) {
    const char *name = "quantize";
    array_list inputs = LIST_OF(x, scale, zero_point);
    if (!real_check(s, name, x) || !dtype_check(s, name, dtype, KINDS_INTEGER) ||
        !check_parameters(s, name, inputs, dtype))
        return poison;
    return first_of(run_layer(s, (routine){quantize, &dtype}, inputs));
}

lw_array *lw_dequantize(lw_scope *s, lw_array *q, lw_array *scale, lw_array *zero_point,
                        lw_dtype dtype) {
    const char *name = "dequantize";
    array_list inputs = LIST_OF(q, scale, zero_point);
    if (!array_check(s, name, q) || !dtype_check(s, name, q->dtype, KINDS_INTEGER) ||
        !dtype_check(s, name, dtype, KIND_FLOAT) || !check_parameters(s, name, inputs, q->dtype))
        return poison;
    return first_of(run_layer(s, (routine){dequantize, &dtype}, inputs));
}
