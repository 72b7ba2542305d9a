/* Branches, loops, custom derivatives and callbacks. Each makes a function, which lw_call runs and
 * transforms take. Under lw_vmap each item takes its own path, and a path that an item does not
 * take raises nothing for it. The functions given are traced, and may use arrays from outside them.
 */
#ifndef LANEWISE_CONTROL_H
#define LANEWISE_CONTROL_H

#include "function.h"

/* (predicate, inputs...) -> the outputs of one branch. Both give the same dtypes and shapes. */
LW_API lw_function *lw_cond(lw_scope *s, lw_function *if_true, lw_function *if_false);

/* state -> state, after `body` has been applied for as long as `test` gave true. It has derivatives
 * in forward mode only. */
LW_API lw_function *lw_while_loop(lw_scope *s, lw_function *test, lw_function *body);

/* (lower, upper, state...) -> state, for a body (i, state...) -> state. With bounds that are not
 * traced it is a scan, and else a while loop. */
LW_API lw_function *lw_fori_loop(lw_scope *s, lw_function *body);

/* Set `size` to the size of this struct. Zero means the default in every other field, and so does a
 * NULL pointer to the whole. */
typedef struct {
    size_t size;
    lw_dim length;   /* the number of steps, where there are no sequences to tell it */
    int64_t reverse; /* whether to go from the last element to the first */
} lw_scan_options;

/* (state..., sequences...) -> (state..., stacked outputs...), for a body that takes the state and
 * one element of each sequence. */
LW_API lw_function *lw_scan(lw_scope *s, lw_function *body, int state_count,
                            const lw_scan_options *options);

/* `f`, but reverse mode keeps only its inputs, and computes the rest again. */
LW_API lw_function *lw_checkpoint(lw_scope *s, lw_function *f);

/* `f`, differentiated by `rule`: (inputs..., tangents...) -> (outputs..., tangents...). For reverse
 * mode, the rule must be linear in the tangents. */
LW_API lw_function *lw_custom_jvp(lw_scope *s, lw_function *f, lw_function *rule);

/* `f`, differentiated by a pair: `forward` is inputs -> (outputs..., residuals...), and `backward`
 * is (residuals..., cotangents of the outputs...) -> cotangents of the inputs. */
LW_API lw_function *lw_custom_vjp(lw_scope *s, lw_function *f, lw_function *forward,
                                  lw_function *backward);

/* The dtype and shape of an array. */
typedef struct {
    lw_dtype dtype;
    int rank;
    const lw_dim *shape;
} lw_spec;

/* `f`, but never traced: it always sees values, and so may use lw_array_data. `results` describes
 * each of its outputs. It may be called any number of times, and has no derivative but a custom
 * one. Under lw_vmap it is called for each item; or, if `vectorized`, once, with the batch axes
 * before those of every input and output. */
LW_API lw_function *lw_pure_callback(lw_scope *s, lw_function *f, const lw_spec *results,
                                     bool vectorized);

#endif
