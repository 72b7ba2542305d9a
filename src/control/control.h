/* The public functions of lanewise/control.h, as direct calls on routines. A front end whose
 * functions return any number of arrays calls these itself. */
#ifndef LANEWISE_CONTROL_CONTROL_H
#define LANEWISE_CONTROL_CONTROL_H

#include "graph/function.h"

array_list call_cond(lw_scope *s, lw_array *predicate, routine if_true, routine if_false,
                     array_list inputs);
array_list call_checkpoint(lw_scope *s, routine f, array_list inputs);

array_list call_while_loop(lw_scope *s, routine test, routine body, array_list state);
array_list call_fori_loop(lw_scope *s, lw_array *lower, lw_array *upper, routine body,
                          array_list state);
/* A NULL `length` is that of the sequences. */
array_list call_scan(lw_scope *s, routine body, array_list state, array_list sequences,
                     const lw_dim *length, bool reverse);

array_list call_custom_jvp(lw_scope *s, routine f, lw_function *rule, array_list inputs);
/* What the jvp rule of a custom_vjp gives as tangents: the linear map whose transpose is
 * `backward`. */
array_list call_custom_linear(lw_scope *s, lw_function *backward, array_list residuals,
                              array_list tangents, array_list outputs);

/* `results` gives only dtypes and shapes. */
array_list call_pure_callback(lw_scope *s, lw_function *f, array_list results, array_list inputs,
                              bool vectorized);

#endif
