/* Indexing Array objects, and changing them. */
#ifndef LANEWISE_PYTHON_SUBSCRIPT_H
#define LANEWISE_PYTHON_SUBSCRIPT_H

#include "binding.h"

#include "ops/index.h"

/* Fills `items`, which has room for MOST_INDEX_ITEMS, and returns their number. */
int to_index(lw_scope *s, PyObject *index, lw_index_item *items);

PyObject *array_subscript(PyObject *self, PyObject *index);
int array_assign_subscript(PyObject *self, PyObject *index, PyObject *value);
/* self += other, where `f` is the operator. */
PyObject *array_assign_operation(const char *symbol, binary_function f, PyObject *self,
                                 PyObject *other);

/* The function for Py_LT or one of its kin. */
binary_function array_comparison(int relation);

#endif
