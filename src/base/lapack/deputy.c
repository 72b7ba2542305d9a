#include "base/lapack/deputy.h"

static _Thread_local const lapack_routines *deputy;

void lapack_set_deputy(const lapack_routines *routines) { deputy = routines; }
const lapack_routines *lapack_deputy(void) { return deputy; }
