/* Derivatives. They nest with each other and with lw_vmap, to any order.
 *
 * Only floating-point arrays have derivatives. A cotangent is carried by the adjoint, so for a real
 * function of complex z, the step z - rate * gradient descends. */
#ifndef LANEWISE_DERIVATIVES_H
#define LANEWISE_DERIVATIVES_H

#include "function.h"

/* The same values, with a derivative of zero. */
LW_API lw_array *lw_stop_gradient(lw_scope *s, lw_array *x);

/* Forward mode: (inputs..., their tangents...) -> (outputs..., their tangents...). */
LW_API lw_function *lw_jvp(lw_scope *s, lw_function *f);

/* Reverse mode. Calls `f` as lw_call does, and returns the function from cotangents of the outputs
 * to those of the inputs, which may be called any number of times. */
LW_API lw_function *lw_vjp(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs,
                           int output_count, lw_array **outputs);

/* Set `size` to the size of this struct. A NULL pointer to the whole means the first input alone.
 */
typedef struct {
    size_t size;
    size_t count;      /* of the inputs to differentiate by; 0 for the default */
    const int *inputs; /* their positions */
} lw_derivative_options;

/* The first output of `f` is a real scalar, and any others are passed through. These give
 * (gradients..., others...) and (value, gradients..., others...). */
LW_API lw_function *lw_grad(lw_scope *s, lw_function *f, const lw_derivative_options *options);
LW_API lw_function *lw_value_and_grad(lw_scope *s, lw_function *f,
                                      const lw_derivative_options *options);

/* For each output in turn, a block for each chosen input, with the output's axes and then the
 * input's. Forward mode costs a pass per element of the inputs, and reverse mode per element of the
 * outputs. Between complex arrays it is the Wirtinger derivative, which is f' if `f` is
 * holomorphic. */
LW_API lw_function *lw_jacfwd(lw_scope *s, lw_function *f, const lw_derivative_options *options);
LW_API lw_function *lw_jacrev(lw_scope *s, lw_function *f, const lw_derivative_options *options);
/* lw_jacfwd of lw_jacrev. */
LW_API lw_function *lw_hessian(lw_scope *s, lw_function *f, const lw_derivative_options *options);

#endif
