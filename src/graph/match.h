/* How the symbols of a graph get their values: from the shapes of its inputs. */
#ifndef LANEWISE_GRAPH_MATCH_H
#define LANEWISE_GRAPH_MATCH_H

#include "graph/graph.h"

/* Solves for the symbols in the shapes of the inputs, and checks their bounds, every other size and
 * every dtype. A graph with no symbols in its inputs allocates nothing. */
dim_bindings graph_match(lw_scope *s, const graph *g, lw_array *const *inputs);

#endif
