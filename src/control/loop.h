/* What the two loops share. Their operands, and their bodies' inputs, begin with the predicate and
 * the state, and their bodies' outputs begin with the next state. */
#ifndef LANEWISE_CONTROL_LOOP_H
#define LANEWISE_CONTROL_LOOP_H

#include "control/body.h"

/* Traces a body that is given `rest` after the state. A literal in the state, such as the 0 that a
 * sum begins with, widens nothing. If the body makes an array of it, it takes that array's dtype,
 * `state` is changed to match, and the body is traced again. */
graph *trace_loop_body(lw_scope *s, const char *transform, routine body, array_list *state,
                       array_list rest);

/* That the body gives back a state like the one that it was given. */
void require_steady_part(lw_scope *s, const char *transform, int index, const lw_array *before,
                         const lw_array *after);
void require_steady_state(lw_scope *s, const call *c, const graph *body, int state_count);

/* Marks each part of the state that a marked input reaches in any number of steps. Returns the
 * marks of the outputs, where the state's are the same as the inputs'. */
bool *spread_through_loop(lw_scope *s, graph *body, int state_count, bool *inputs,
                          spread_rule rule);

/* The state from a node's operands, with a batch axis wherever it is marked. */
array_list batched_state(lw_scope *s, const node *n, lw_array *const *operands, int state_count,
                         const bool *marks, lw_dim size);

/* Ends a step: moves the next state into `state`, and frees whatever else was made since the mark.
 */
void finish_step(lw_scope *s, size_t mark, array_list outputs, array_list state);

#endif
