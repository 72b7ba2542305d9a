/* Tracing: running a function on arrays without values, to record its graph. Each thread has a
 * stack of traces. A traced array keeps its graph alive, so one that escapes gives an error and
 * never a dangling pointer. */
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

static inline bool belongs_to(const lw_array *x, const graph *g) { return x->owner == &g->header; }

/* The trace that a traced array belongs to. */
static inline graph *trace_of(const lw_array *x) { return (graph *)x->owner; }

/* Whether this thread has any trace open. */
bool is_tracing(void);

/* The innermost trace that intercepts calls, or NULL. */
const graph *innermost_interceptor(void);

/* Where an operation on these operands is recorded: the innermost trace that one of them belongs to
 * or that records everything. NULL means that it runs at once. */
graph *trace_for(lw_scope *s, const char *operation, int count, lw_array *const *operands);

/* Appends the call, and makes its results traced. */
void trace_record(lw_scope *s, graph *g, const call *c);

#endif
