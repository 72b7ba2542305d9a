/* The two halves of applying a primitive, for the passes that need one alone. */
#ifndef LANEWISE_GRAPH_DISPATCH_H
#define LANEWISE_GRAPH_DISPATCH_H

#include "graph/primitive.h"

/* Finds the call's batch and declares its results, which get no contents yet. */
bool call_infer(lw_scope *s, call *c);

/* Computes the declared results from concrete operands. */
void call_execute(lw_scope *s, const call *c);
/* The region of that call alone, whose cores must have known sizes. Destroy it even on error. */
void call_lower(lw_scope *s, const call *c, region *r);

#endif
