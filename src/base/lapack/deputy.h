/* Routines that take the provider's place on one thread, for one element type. This is how a GPU's
 * libraries come to have the same stages around them as LAPACK has.
 *
 * While a thread has a deputy, every step that LAPACK is allowed goes to it, and runs on that
 * thread. So it must have each routine that those steps call. */
#ifndef LANEWISE_BASE_LAPACK_DEPUTY_H
#define LANEWISE_BASE_LAPACK_DEPUTY_H

#include "base/lapack/routines.h"

/* NULL for none. */
void lapack_set_deputy(const lapack_routines *routines);
const lapack_routines *lapack_deputy(void);

#endif
