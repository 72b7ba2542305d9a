/* Reverse mode is forward mode, linearised and transposed. To linearise is to run jvp with traced
 * tangents: the primal work happens outside their trace, so its graph is linear, and what it
 * captures are the residuals. */
#ifndef LANEWISE_TRANSFORMS_VJP_H
#define LANEWISE_TRANSFORMS_VJP_H

#include "transforms/jvp.h"

/* Runs `f`, and sets `linear` to the graph from tangents of its inputs to those of its outputs. */
array_list linearize(lw_scope *s, const char *transform, routine f, array_list primals,
                     graph **linear);

/* Cotangents of a linear graph's inputs, from those of its outputs, where NULL is zero. They are as
 * users get them: with zeros for NULL, and each on the device of its input. */
array_list input_gradients(lw_scope *s, const graph *linear, array_list cotangents);

/* Cotangents for a routine that is linear in those of its `inputs` that have no contents. NULL is
 * zero, in and out, and is what the other inputs get, which are known. */
array_list transpose_routine(lw_scope *s, routine f, array_list inputs, array_list cotangents);

/* Which of the arrays are linear, or which are not. */
bool *linear_marks(lw_scope *s, array_list arrays, bool linear);

/* The transpose for a user: it checks the cotangents, and gives no NULL. */
lw_function *pullback_of(lw_scope *s, graph *linear);

/* `f` gives a real scalar and then any other arrays. This gives the scalar, its gradient by each of
 * `inputs`, and the others. */
array_list value_and_gradients(lw_scope *s, routine f, array_list inputs);

/* For each output of `f`, a block for each of `inputs`. */
array_list jacobian(lw_scope *s, routine f, array_list inputs, bool in_reverse);

/* That every input can be differentiated by. */
bool require_inexact(lw_scope *s, const char *transform, array_list inputs);

#endif
