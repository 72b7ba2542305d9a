/* Words that the formulas of optimizers and schedules share. */
#ifndef LANEWISE_TRAIN_FORMULA_H
#define LANEWISE_TRAIN_FORMULA_H

#include <math.h>

#include "devices/devices.h"
#include "lanewise/devices.h"
#include "ops/ops.h"

static inline lw_array *times(lw_scope *s, double factor, lw_array *x) {
    return lw_multiply(s, lw_float(s, factor), x);
}

static inline lw_array *plus(lw_scope *s, double term, lw_array *x) {
    return lw_add(s, lw_float(s, term), x);
}

/* The widest float that the array's device has. */
static inline lw_dtype widest_float(const lw_array *x) {
    return x->device && !x->device->has_float64 ? LW_FLOAT32 : LW_FLOAT64;
}

/* A scalar that can meet `x` without moving it. One on the host can meet anything. */
static inline lw_array *beside(lw_scope *s, lw_array *scalar, const lw_array *x) {
    bool stays = !scalar->device || scalar->device == x->device;
    return stays ? scalar : lw_to_device(s, scalar, device_name(x->device));
}

/* The same, as a factor for `x` that does not widen it. */
static inline lw_array *factor_for(lw_scope *s, lw_array *scalar, const lw_array *x) {
    return beside(s, lw_astype(s, scalar, dtype_real_part(x->dtype)), x);
}

static inline bool require_scalar(lw_scope *s, const char *operation, const char *role,
                                  const lw_array *x, dtype_kinds kinds) {
    if (array_check(s, operation, x) && (x->rank > 0 || !dtype_is(x->dtype, kinds)))
        scope_fail(s, x->rank > 0 ? LW_ERROR_VALUE : LW_ERROR_TYPE,
                   "%s: %s must be one %s, but is %s of shape %s", operation, role,
                   kinds == KIND_BOOL ? "bool" : "real number", lw_dtype_name(x->dtype),
                   array_shape_phrase(x).chars);
    return scope_ok(s);
}

/* That low <= setting < high, which no NaN is. */
static inline void require_within(lw_scope *s, const char *operation, const char *name,
                                  double setting, double low, double high) {
    if (setting >= low && setting < high) return;
    if (isinf(high))
        scope_fail(s, LW_ERROR_VALUE, "%s: %s must be finite and at least %g, but is %g", operation,
                   name, low, setting);
    else
        scope_fail(s, LW_ERROR_VALUE, "%s: %s must be at least %g and below %g, but is %g",
                   operation, name, low, high, setting);
}

#endif
