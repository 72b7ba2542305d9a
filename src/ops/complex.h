/* Making complex numbers. */
#ifndef LANEWISE_OPS_COMPLEX_H
#define LANEWISE_OPS_COMPLEX_H

#include "ops/ops.h"

/* From two arrays of float32, or of float64. Unlike real + i imag, it keeps infinities and the
 * signs of zeros. */
lw_array *make_complex(lw_scope *s, lw_array *real, lw_array *imag);

#endif
