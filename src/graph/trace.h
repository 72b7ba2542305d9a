/* Tracing: running a function on arrays without values, to record its graph. Each thread has a
 * stack of traces. */
#ifndef LANEWISE_GRAPH_TRACE_H
#define LANEWISE_GRAPH_TRACE_H

#include "graph/function.h"
#include "graph/graph.h"

/* Opens a trace, and makes `inputs`, which come fresh from array_new, its traced inputs. It returns
 * NULL on error. Either way, trace_end must follow. */
graph *trace_begin(lw_scope *s, const char *transform, trace_mode mode, int input_count,
                   lw_array *const *inputs);
/* Closes it, also after an error. */
void trace_end(lw_scope *s, graph *g, int output_count, lw_array *const *outputs);

/* The three steps together, with traced inputs of the dtypes and shapes in `like`. NULL on error.
 */
graph *trace_routine(lw_scope *s, const char *transform, trace_mode mode, routine f,
                     array_list like);

static inline bool belongs_to(const lw_array *x, const graph *g) { return x->owner == g->token; }

/* Makes `x` a traced array of `g`. */
static inline void trace_attach(lw_array *x, const graph *g, value *v) {
    x->owner = object_retain(g->token);
    x->value = v;
}

/* Makes any use of `x` an error that tells the token's fate. The token is static. */
void trace_attach_to_nothing(lw_array *x, trace_token *token);

/* Runs `f` with this as the predicate of its effects. */
array_list with_effect_predicate(lw_scope *s, lw_array *predicate, routine f, array_list inputs);

/* Whether this thread has any trace open. */
bool is_tracing(void);
/* Whether one of them is by this transform. */
bool is_within(const char *transform);

/* The innermost trace that intercepts calls, or NULL. */
const graph *innermost_interceptor(void);

/* Where an operation on these operands is recorded: the innermost trace that one of them belongs to
 * or that records everything. NULL means that it runs at once. */
graph *trace_for(lw_scope *s, const char *operation, int count, lw_array *const *operands);

/* Appends the call, and makes its results traced. */
void trace_record(lw_scope *s, graph *g, const call *c);

#endif
