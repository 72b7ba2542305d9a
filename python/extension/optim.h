/* Optimizers as arguments, for the bindings that build on them. */
#ifndef LANEWISE_PYTHON_OPTIM_H
#define LANEWISE_PYTHON_OPTIM_H

#include "binding.h"

/* From the capsule of an Optimizer, which it borrows from. */
lw_optimizer *to_optimizer(lw_scope *s, PyObject *capsule);

#endif
