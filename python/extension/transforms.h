/* What vmap and its variants share. */
#ifndef LANEWISE_PYTHON_TRANSFORMS_H
#define LANEWISE_PYTHON_TRANSFORMS_H

#include "binding.h"

#include "control/chunks.h"

/* (f, leaves, in_axes, chunk_size), where f(items) returns (outputs, out_axes). */
PyObject *call_mapped(lw_scope *s, PyObject *const *args, vmap_ending end);

#endif
