/* Forward mode. A traced array is a pair of a primal and a tangent, and each call is carried out on
 * both as it is made. So values are known while the function runs, nothing runs twice, and nothing
 * is kept. An array whose tangent is zero is not traced at all. */
#ifndef LANEWISE_TRANSFORMS_JVP_H
#define LANEWISE_TRANSFORMS_JVP_H

#include "graph/trace.h"

/* Tangents may be NULL, for zero. */
typedef struct {
    array_list primals, tangents;
} dual_list;

dual_list jvp_call(lw_scope *s, const char *transform, routine f, dual_list inputs);

/* Carries traced arrays of a forward-mode trace through a rule on their primals and tangents. */
typedef dual_list (*dual_rule)(lw_scope *s, dual_list inputs, void *context);
array_list jvp_by_rule(lw_scope *s, graph *trace, dual_rule rule, void *context, array_list inputs);

/* The error for a custom rule that uses such an array without being given it. */
void fail_closed_over(lw_scope *s);

/* jvp_call for tangents from a user, which it checks. Gives the outputs and then all their
 * tangents. */
array_list jvp_checked(lw_scope *s, routine f, array_list primals, array_list tangents);

/* `given` as a tangent or cotangent of `primal`: of its dtype and shape, or NULL if that is not a
 * floating-point array. `what` and `index` name it in the error. */
lw_array *tangent_for(lw_scope *s, const char *what, int index, lw_array *given,
                      const lw_array *primal);

/* With zeros in place of NULL. */
array_list instantiate(lw_scope *s, array_list tangents, array_list like);

/* Inside a function that is being differentiated, `x` as it is outside that derivative. */
lw_array *outside_derivative(lw_array *x);

#endif
