/* Custom derivatives in a file. A rule is code, so it is traced, and its graph is saved in its
 * place. The rule of a custom_jvp takes the predicate, the arguments and their tangents. That of a
 * custom_linear, the backward rule, takes the predicate, the residuals and the cotangents. */
#ifndef LANEWISE_IO_PROGRAM_RULES_H
#define LANEWISE_IO_PROGRAM_RULES_H

#include "graph/function.h"
#include "graph/graph.h"

bool has_backward_rule(const primitive *p);

/* NULL on error. */
graph *trace_rule(lw_scope *s, const node *n, const lw_function *rule);

/* What a node of that primitive holds as its rule. */
lw_function *rule_from_graph(lw_scope *s, const primitive *p, graph *g);
/* One that could not be saved, and that says why when it is called. */
lw_function *missing_rule(lw_scope *s, const char *reason);

#endif
