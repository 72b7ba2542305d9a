/* Exact scaling, away from the ends of the range of a type. */
#ifndef LANEWISE_LINALG_RANGE_H
#define LANEWISE_LINALG_RANGE_H

#include "ops/ops.h"

/* 1 / step for a size above `limit`, step for one below 1 / limit, and otherwise 1. */
static inline lw_array *range_factor(lw_scope *s, lw_array *size, double limit, double step) {
    lw_array *factor = lw_astype(s, lw_int(s, 1), size->dtype);
    factor = lw_where(s, lw_greater(s, size, lw_float(s, limit)), lw_float(s, 1 / step), factor);
    return lw_where(s, lw_less(s, size, lw_float(s, 1 / limit)), lw_float(s, step), factor);
}

#endif
