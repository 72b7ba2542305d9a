/* Scatters that cost the slices that they write, and not their table.
 *
 * One writes into its table where nothing will read that again. An argument, which its caller may
 * well read again, can be borrowed instead: the result takes its memory, and it keeps only the
 * slices that were overwritten. Usually the caller then drops it. If not, it is rebuilt when it is
 * next used, so that nobody can tell.
 *
 * That takes a front end which calls `reclaim` before each use of an array, and whose threads take
 * turns. Python is one. A C program may hold a pointer to the elements, and so donates instead. */
#ifndef LANEWISE_COMPILE_IN_PLACE_H
#define LANEWISE_COMPILE_IN_PLACE_H

#include "graph/graph.h"

/* Changes the scatters of a fused graph. Each argument is borrowed only while it has no references
 * but the `lenders` of that front end; 0 borrows none. */
void scatter_in_place(lw_scope *s, graph *g, int lenders);

void reclaim_if_lent(lw_scope *s, lw_array *x);

/* Gives an array its elements back, if they were borrowed. */
static inline lw_array *reclaim(lw_scope *s, lw_array *x) {
    if (x->value) reclaim_if_lent(s, x);
    return x;
}

#endif
