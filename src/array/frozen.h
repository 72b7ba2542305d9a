/* Borrowed memory that its lender promises not to write, such as the weights in a program's file.
 * A graph can hold it as a constant without a copy. */
#ifndef LANEWISE_ARRAY_FROZEN_H
#define LANEWISE_ARRAY_FROZEN_H

#include "array/array.h"

/* The same memory, under that promise. `x` is concrete and on the host. */
lw_array *array_frozen(lw_scope *s, const lw_array *x);

/* Whether someone else can write the buffer. */
bool buffer_may_change(const object *owner);

#endif
