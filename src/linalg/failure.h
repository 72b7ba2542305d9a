/* Failures that a composite finds for itself, where no kernel does. */
#ifndef LANEWISE_LINALG_FAILURE_H
#define LANEWISE_LINALG_FAILURE_H

#include <math.h>

#include "ops/ops.h"

/* OK where `sound`, and `cause` elsewhere. */
static inline lw_array *status_unless(lw_scope *s, lw_array *sound, lw_linalg_status cause) {
    return lw_astype(s, lw_where(s, sound, lw_int(s, LW_LINALG_OK), lw_int(s, cause)), LW_INT32);
}

/* x, but NaN in the items that are not sound. */
static inline lw_array *sealed(lw_scope *s, lw_array *sound, int core_rank, lw_array *x) {
    lw_array *nan = dtype_is(x->dtype, KIND_COMPLEX) ? lw_complex(s, NAN, NAN) : lw_float(s, NAN);
    return lw_where(s, insert_axes(s, sound, sound->rank, core_rank), x, nan);
}

#endif
