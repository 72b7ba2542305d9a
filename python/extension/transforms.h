/* What vmap and its variants share. */
#ifndef LANEWISE_PYTHON_TRANSFORMS_H
#define LANEWISE_PYTHON_TRANSFORMS_H

#include "binding.h"

#include "control/chunks.h"

/* (f, leaves, in_axes, out_axes, chunk_size, flatten). Unless f(*items) is one array with one axis,
 * flatten(result, out_axes) gives its leaves, their axes, and what rebuilds it from a tuple. */
PyObject *call_mapped(lw_scope *s, PyObject *const *args, vmap_ending end);

#endif
