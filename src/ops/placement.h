/* For a result that is made from no operand, and so begins on the host. */
#ifndef LANEWISE_OPS_PLACEMENT_H
#define LANEWISE_OPS_PLACEMENT_H

#include "array/array.h"
#include "lanewise/devices.h"

/* `x` on the device of `model`, if that is a GPU. */
static inline lw_array *beside(lw_scope *s, lw_array *x, const lw_array *model) {
    return model->device ? lw_to_device(s, x, lw_array_device(model)) : x;
}

#endif
