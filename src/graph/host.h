/* What the host does with arrays that are on a GPU. None of it is recorded by a trace. */
#ifndef LANEWISE_GRAPH_HOST_H
#define LANEWISE_GRAPH_HOST_H

#include "graph/primitive.h"

/* A concrete array where the host can read it, which may be `x` itself. */
lw_array *on_host(lw_scope *s, lw_array *x);

/* The value of a concrete bool scalar. It is false after an error. */
static inline bool is_true(lw_scope *s, lw_array *x) { return *on_host(s, x)->data; }

/* Copies the operands there and the results back. An effect that can wait is only put in line, so
 * that the device is not left idle. */
void perform_on_host(lw_scope *s, const call *c);

/* Waits for a device, and then carries out the effects that were in line for it. */
void finish_work(lw_scope *s, const device *d);

#endif
