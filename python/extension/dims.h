/* Sizes in Python: an int, or a Dim. */
#ifndef LANEWISE_PYTHON_DIMS_H
#define LANEWISE_PYTHON_DIMS_H

#include "binding.h"

/* dim_type.c */

extern PyTypeObject *dim_type;
bool dim_type_init(PyObject *module);

static inline bool is_dim_object(PyObject *x) { return Py_TYPE(x) == dim_type; }

/* As to_integer, but it takes a Dim too. */
lw_dim to_dim(lw_scope *s, PyObject *x);
/* The same for arithmetic, where a huge integer is an error. */
lw_dim to_exact_dim(lw_scope *s, PyObject *x);
/* b - a. If b was made by adding to a, that is all the work that it takes. */
lw_dim to_dim_difference(lw_scope *s, PyObject *a, PyObject *b);

/* New references, or NULL with the scope failed. */
PyObject *wrap_dim(lw_scope *s, lw_dim d);
PyObject *wrap_shape(lw_scope *s, int rank, const lw_dim *shape);

#endif
