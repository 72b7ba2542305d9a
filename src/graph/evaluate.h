/* Walking a graph with arrays in place of its values. Nodes are applied through the ordinary
 * vocabulary, so they run at once on concrete arrays and are recorded again on traced ones. */
#ifndef LANEWISE_GRAPH_EVALUATE_H
#define LANEWISE_GRAPH_EVALUATE_H

#include "graph/match.h"

/* What a pass does with one node: it sets `results` from the arrays of the operands, which it may
 * overwrite. */
typedef void (*node_rule)(lw_scope *s, const node *n, lw_array **operands, lw_array **results,
                          void *context);

/* Skips the nodes that no output or effect needs, and frees each array after its last use. */
void graph_interpret(lw_scope *s, const graph *g, lw_array *const *inputs, lw_array **outputs,
                     node_rule rule, void *context, bool with_effects);

/* The graph itself, as the function of a routine. */
array_list graph_run(lw_scope *s, array_list inputs, void *g);
/* The same on inputs that it has seen before, and so without its checks and warnings. */
array_list graph_rerun(lw_scope *s, array_list inputs, void *g);
/* As graph_run, but it drops the scope's references from `mark` on, once it holds the inputs
 * itself. So the body of a loop can write over the state that the last step made. */
array_list graph_run_consuming(lw_scope *s, const graph *g, array_list inputs, size_t mark);

#endif
