/* The order in which an array's axes lie in memory. */
#ifndef LANEWISE_ARRAY_AXIS_ORDER_H
#define LANEWISE_ARRAY_AXIS_ORDER_H

#include "array/array.h"

/* Fills `order` with the axes, outermost first, in an order that every one of these concrete arrays
 * follows once it is broadcast to `rank` axes. Where they leave a choice or disagree, it is
 * row-major. Returns whether any axis moved. */
bool shared_axis_order(int count, lw_array *const *arrays, int rank, int *order);

/* Gives an array strides that fill its memory with the axes in that order. */
void array_set_axis_order(lw_array *x, const int *order);

#endif
