/* Short names for the arithmetic of the dtype ELEMENT, if the kernel is built for one. */
#include "kernels/gpu/whole_common.h"

#ifdef ELEMENT
typedef TYPE(ELEMENT) scalar;

static inline scalar zero(void) { return CONVERT(ELEMENT, bool8)(0); }
static inline scalar add(scalar x, scalar y) { return APPLY(ELEMENT, OP_ADD)(x, y); }
static inline scalar multiply(scalar x, scalar y) { return APPLY(ELEMENT, OP_MULTIPLY)(x, y); }
static inline scalar multiply_add(scalar x, scalar y, scalar sum) {
    return MULTIPLY_ADD(ELEMENT)(x, y, sum);
}
#endif
